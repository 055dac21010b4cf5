-- Plain names for the three tables of facts that many runs share, and for the columns that refer to them.
ALTER TABLE classes RENAME TO partition_qos;
ALTER SEQUENCE classes_id_seq RENAME TO partition_qos_id_seq;
ALTER TABLE partition_qos RENAME CONSTRAINT classes_pkey TO partition_qos_pkey;
ALTER TABLE partition_qos RENAME CONSTRAINT classes_key_excl TO partition_qos_key_excl;

ALTER TABLE owners RENAME TO source_accounts;
ALTER SEQUENCE owners_id_seq RENAME TO source_accounts_id_seq;
ALTER TABLE source_accounts RENAME CONSTRAINT owners_pkey TO source_accounts_pkey;
ALTER TABLE source_accounts RENAME CONSTRAINT owners_key_excl TO source_accounts_key_excl;

ALTER TABLE shapes RENAME TO job_resources;
ALTER SEQUENCE shapes_id_seq RENAME TO job_resources_id_seq;
ALTER TABLE job_resources RENAME CONSTRAINT shapes_pkey TO job_resources_pkey;
ALTER TABLE job_resources RENAME CONSTRAINT shapes_key_excl TO job_resources_key_excl;

ALTER TABLE runs RENAME class TO partition_qos;
ALTER TABLE runs RENAME owner TO source_account;
ALTER TABLE runs RENAME shape TO job_resources;
ALTER TABLE changed_runs RENAME class TO partition_qos;
ALTER TABLE changed_runs RENAME owner TO source_account;
ALTER TABLE changed_runs RENAME shape TO job_resources;
ALTER TABLE run_history RENAME class TO partition_qos;
ALTER TABLE run_history RENAME owner TO source_account;
ALTER TABLE run_history RENAME shape TO job_resources;
ALTER TABLE usage_days RENAME class TO partition_qos;
ALTER TABLE cluster_days RENAME class TO partition_qos;

-- For a message: the first ten, and how many more there are.
CREATE FUNCTION short_list(names text[]) RETURNS text LANGUAGE sql STABLE STRICT
    RETURN array_to_string(names[:10], ', ')
        || CASE WHEN cardinality(names) > 10 THEN format(' and %s more', cardinality(names) - 10) ELSE '' END;
