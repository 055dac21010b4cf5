"""What benchmarks share: the history, the servers, taking turns and reporting."""
import contextlib
import functools
import itertools
import statistics
import time

from rig import Allotd, Postgres, Slurm, eventually, scratch_folder
from rig.history import DAY_S, FIRST_JOB_ID, TARIFF, History, charged_totals, expected_totals

JOBS_PER_ACCOUNT = 500
USERS_PER_ACCOUNT = 4


def midnight():
    return int(time.time()) // DAY_S * DAY_S


class Bench:
    """Servers start when first used, and stop with `stack`."""

    def __init__(self, options, stack):
        self.options, self.stack, self.missed = options, stack, False
        self.scratch = stack.enter_context(scratch_folder())
        self._numbers = itertools.count(1)
        self._slurm_folder = self.scratch / "slurm"
        if options.keep:
            self._slurm_folder = options.keep.resolve() / f"{options.jobs}-{options.days}-{options.seed}"
        # It holds the history's last instant, and exists only once the whole history is in.
        self._loaded = self._slurm_folder / "loaded"
        accounts = max(options.jobs // JOBS_PER_ACCOUNT, 4)
        self.history = History(
            options.jobs, options.days, [f"project{number}" for number in range(accounts)],
            [f"user{number}" for number in range(accounts * USERS_PER_ACCOUNT)],
            until=int(self._loaded.read_text()) if self._loaded.exists() else midnight(), seed=options.seed)

    @functools.cached_property
    def expected(self):
        """The history's number of runs, and its totals."""
        return expected_totals(self.history)

    @functools.cached_property
    def postgres(self):
        """With PostgreSQL's own defaults, fsync included."""
        return self.stack.enter_context(Postgres(self.scratch / "postgres", durable=True))

    @functools.cached_property
    def slurm(self):
        """A Slurm that holds the history, and no other job."""
        slurm = self.stack.enter_context(Slurm(self._slurm_folder, buffer_pool="2G"))
        if not self._loaded.exists():
            print("  (loading the history into slurmdbd)")
            slurm.sql("truncate rig_job_table")
            slurm.add_associations(self.history.associations())
            slurm.load(self.history)
            slurm.sql("analyze table rig_job_table")
            self._loaded.write_text(str(self.history.until))
        forget_real_jobs(slurm)
        slurm.sql("select sum(length(tres_alloc)) from rig_job_table")  # warms its cache for both sides
        return slurm

    def allotd(self, **options):
        """For a `with`: an Allotd with the history's tariff and an empty database, not yet started."""
        folder = self.scratch / f"allotd{next(self._numbers)}"
        return contextlib.closing(Allotd(self.postgres, folder, tariff=TARIFF, **options))

    def polling_allotd(self):
        """The same, set to poll the loaded Slurm at the default interval."""
        return self.allotd(slurm=self.slurm, clusters={"rig": {"poll_seconds": None}})

    def await_history(self, daemon):
        runs, _ = self.expected
        eventually(lambda: daemon.get("/v1/clusters/rig")["runs"] >= runs, timeout_s=3600)

    def check_totals(self, daemon):
        runs, totals = self.expected
        cluster = daemon.get("/v1/clusters/rig")
        assert (cluster["runs"], cluster["held"]) == (runs, 0), f"expected {runs} runs, none held: {cluster}"
        wrong = sorted(charged_totals(daemon).items() ^ totals.items())
        assert not wrong, f"allot and the independent sums differ: {wrong[:6]}"

    def alternate(self, *sides):
        """Call each function --repeat times, taking turns at going first. Gives the results of each."""
        results = {side: [] for side in sides}
        for turn in range(self.options.repeat):
            for side in reversed(sides) if turn % 2 else sides:
                results[side].append(side())
        return results.values()

    def figure(self, label, values, unit):
        """Print measurements, and give their median."""
        values = list(values)
        median = statistics.median(values)
        spread = f"{min(values):,.2f} to {max(values):,.2f}, n={len(values)}"
        print(f"  {label:52}{median:10,.2f} {unit:4}({spread})")
        return median

    def target(self, label, value, unit="", at_most=None, at_least=None):
        met = value <= at_most if at_least is None else value >= at_least
        bound = f"at most {at_most}" if at_least is None else f"at least {at_least}"
        print(f"  {label:52}{value:10,.2f} {unit:4}target {bound}: {'met' if met else 'MISSED'}")
        self.missed |= not met


def forget_real_jobs(slurm):
    """Leave slurmdbd with the history alone."""
    slurm.sql(f"delete from rig_job_table where id_job < {FIRST_JOB_ID}")
