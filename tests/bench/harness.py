"""What benchmarks share: the history, the servers, taking turns and reporting."""
import contextlib
import functools
import itertools
import statistics
import time

from rig import Allotd, Postgres, Slurm, eventually, scratch_folder
from rig.history import BURSTY, DAY_S, FIRST_JOB_ID, STEADY, TARIFF, History, charged_totals, expected_totals

JOBS_PER_ACCOUNT = 500
USERS_PER_ACCOUNT = 4
# Each shape, and how many times as large its accounts are, in jobs and in users.
SHAPES = {"bursty": (BURSTY, 1), "steady": (STEADY, 10)}


def midnight():
    return int(time.time()) // DAY_S * DAY_S


class Bench:
    """Servers start when first used, and stop with `stack`."""

    def __init__(self, options, stack):
        self.options, self.stack, self.missed = options, stack, False
        self.scratch = stack.enter_context(scratch_folder())
        self._numbers = itertools.count(1)
        self.shape, self._account_size = SHAPES[options.shape]
        self._slurm_folder = self.kept_folder(f"{options.jobs}-{options.days}")
        # It holds the history's last instant, and exists only once the whole history is in.
        self._loaded = self._slurm_folder / "loaded"
        self.history = self.history_of(options.jobs, options.days, self._loaded)

    def kept_folder(self, name):
        options = self.options
        shape = "" if self.shape == BURSTY else f"-{options.shape}"
        return (options.keep or self.scratch).resolve() / f"{name}-{options.seed}{shape}"

    def population(self, jobs, jobs_per_account=JOBS_PER_ACCOUNT):
        """How many accounts run that many jobs, and how many users each has."""
        return max(jobs // jobs_per_account // self._account_size, 4), USERS_PER_ACCOUNT * self._account_size

    def history_of(self, jobs, days, loaded):
        """It ends at the instant in the file `loaded`, or else at the last midnight."""
        accounts, users_each = self.population(jobs)
        return History(jobs, days, [f"project{number}" for number in range(accounts)],
                       [f"user{number}" for number in range(accounts * users_each)],
                       int(loaded.read_text()) if loaded.exists() else midnight(), self.options.seed,
                       self.shape)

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
