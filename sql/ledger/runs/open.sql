-- name: list_open_runs
SELECT job, key_time, digest, start_at, seconds FROM open_runs WHERE cluster = $1::smallint;

-- name: delete_open_runs
WITH deleted AS (
    DELETE FROM open_runs o USING unnest($2::bigint[], $3::bigint[]) k (job, key_time)
    WHERE (o.cluster, o.job, o.key_time) = ($1::smallint, k.job, k.key_time)
    RETURNING account
)
SELECT DISTINCT account FROM deleted WHERE account IS NOT NULL;

-- name: insert_open_runs
WITH added AS (
    INSERT INTO open_runs
    SELECT $1::smallint, job, key_time, digest, account, user_id, partition, start_at, seconds, count, cpus, mem_kib,
           gpus, string_to_array(resources, ',')::smallint[], string_to_array(amounts, ',')::bigint[],
           other_job, name, is_pbs, limit_s, hold_reason
    FROM unnest($2::bigint[], $3::bigint[], $4::bigint[], $5::integer[], $6::integer[], $7::text[], $8::bigint[],
                $9::bigint[], $10::integer[], $11::bigint[], $12::bigint[], $13::bigint[], $14::text[], $15::text[],
                $16::bigint[], $17::text[], $18::boolean[], $19::bigint[], $20::text[])
         o (job, key_time, digest, account, user_id, partition, start_at, seconds, count, cpus, mem_kib, gpus,
            resources, amounts, other_job, name, is_pbs, limit_s, hold_reason)
    WHERE NOT EXISTS (SELECT FROM runs r WHERE (r.cluster, r.job, r.key_time) = ($1::smallint, o.job, o.key_time))
    ON CONFLICT DO NOTHING
    RETURNING account, resources
)
INSERT INTO pools SELECT DISTINCT account, unnest(resources) FROM added ON CONFLICT DO NOTHING;
