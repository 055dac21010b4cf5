"""Steps for the jobs that were put straight into slurmdbd's table."""

COLUMNS = """job_db_inx, id_step, step_name, nodelist, nodes_alloc, task_cnt, state, time_start, time_end,
             user_sec, tres_alloc, tres_usage_in_tot"""


def load_steps(slurm, count, cpu_s, mem_bytes):
    """Gives `count` steps to each finished job that has none. The usage is SQL, for one step."""
    jobs, steps = f"{slurm.name}_job_table", f"{slurm.name}_step_table"
    numbers = " union all ".join(f"select {number} as number" for number in range(count))
    slurm.sql(f"""
        insert into {steps} ({COLUMNS})
        select job_db_inx, number, 'step', 'cpu1', 1, 1, 3, time_start, time_end, {cpu_s}, tres_alloc,
               concat('1=', ({cpu_s}) * 1000, ',2=', {mem_bytes}, ',3=0,6=1234,7=', {mem_bytes}, ',8=0')
        from {jobs} j, ({numbers}) n
        where time_start > 0 and time_end > 0
          and not exists (select 1 from {steps} s where s.job_db_inx = j.job_db_inx)""")


def load_a_step_with_each_job(slurm, cpu_s, mem_bytes):
    """From now on, in the statement that loads a finished Job, so that no reader sees the job alone."""
    slurm.sql(f"""
        create trigger {slurm.name}_one_step after insert on {slurm.name}_job_table for each row
        insert into {slurm.name}_step_table ({COLUMNS})
        select new.job_db_inx, 0, 'step', 'cpu1', 1, 1, 3, new.time_start, new.time_end, {cpu_s},
               new.tres_alloc, '2={mem_bytes}'
        from dual where new.job_name = 'job' and new.time_end > 0""")
