-- name: store_slurm_facts
INSERT INTO slurm_facts AS f (cluster, facts, read_at, changed_at) VALUES ($1::smallint, $2::jsonb, now(), now())
ON CONFLICT (cluster) DO UPDATE SET read_at = now(), error = NULL,
    facts = CASE WHEN f.facts = excluded.facts THEN f.facts ELSE excluded.facts END,
    changed_at = CASE WHEN f.facts = excluded.facts THEN f.changed_at ELSE now() END;

-- name: note_slurm_facts_error
-- Gives whether the read before this one did not fail.
INSERT INTO slurm_facts (cluster, error) VALUES ($1::smallint, $2::text)
ON CONFLICT (cluster) DO UPDATE SET error = excluded.error
RETURNING NOT EXISTS (SELECT FROM slurm_facts WHERE cluster = $1 AND error IS NOT NULL);
