-- See Run in lib/base/run.h. `deferred_s` is null for 0.
ALTER TABLE runs ADD gpu_used_s bigint, ADD deferred_s bigint;
ALTER TABLE changed_runs ADD gpu_used_s bigint, ADD deferred_s bigint;
ALTER TABLE run_history ADD gpu_used_s bigint, ADD deferred_s bigint;
