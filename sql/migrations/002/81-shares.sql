-- See SavedLimit in lib/policy/plan.h. 1.0.0 set every limit to 0.
ALTER TABLE enforced_limits ADD value bigint NOT NULL DEFAULT 0, ADD previous bigint NOT NULL DEFAULT 0;
ALTER TABLE enforcement_steps ADD shares bigint;
