"""Two ledgers with years of history, grants and members, the second ten times the size of the first.

Each is filled through uploads, and under --keep only once. What went in is added up without allot, and
kept beside it.
"""
import contextlib
import functools
import itertools
import json
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal

from rig import Allotd, Postgres
from rig.history import DAY_S, TARIFF, History, charged_totals, expected_totals

from .harness import midnight
from .meter import processor_s

BUSIEST = "project0"
RUNS_PER_ACCOUNT = 1000
JOBS_PER_UPLOAD = 20_000
TOLERANCE = Decimal("0.001")  # each upload's sums are rounded


def servers_processor_s(daemon):
    postmaster = (daemon.postgres.data / "postmaster.pid").read_text().split()[0]
    return processor_s(daemon.process.pid) + processor_s(postmaster)


def uploads(history):
    jobs = iter(history)
    while some := list(itertools.islice(jobs, JOBS_PER_UPLOAD)):
        yield some


class Centre:
    """Each cluster runs --jobs jobs for accounts of its own, and the busiest account works on all of them."""

    def __init__(self, bench, name, clusters, years, program=None):
        self._program = program
        self.name, self.years, self.jobs, self.seed = name, years, bench.options.jobs, bench.options.seed
        self.shape = bench.shape
        self.accounts_each, self.users_each = bench.population(self.jobs, RUNS_PER_ACCOUNT)
        self.clusters = [f"cluster{number}" for number in range(clusters)]
        folder, postgres = _server(bench)
        self._record = folder / f"{name}.json"
        self.daemon = bench.stack.enter_context(self._allotd(postgres, folder / name, name))
        if self._record.exists():
            self.facts = json.loads(self._record.read_text())
            self.daemon.start()
        else:
            print(f"  (filling the {name} ledger)")
            postgres.drop_database(name)
            postgres.sql(f"create database {name} owner allot")
            self.daemon.start()
            self._fill()

    def _allotd(self, postgres, folder, database):
        daemon = Allotd(postgres, folder, database=database, tariff=TARIFF,
                        clusters=dict.fromkeys(self.clusters, {}))
        daemon.program = self._program or daemon.program
        return contextlib.closing(daemon)

    @contextlib.contextmanager
    def copy(self, bench):
        """An allotd on a copy of the ledger, for work that would change it."""
        postgres = self.daemon.postgres
        self.daemon.stop()
        copy = f"{self.name}_copy"
        postgres.drop_database(copy)
        postgres.sql(f"create database {copy} template {self.name} owner allot strategy file_copy")
        self.daemon.start()
        with self._allotd(postgres, bench.scratch / copy, copy) as daemon:
            daemon.admin_token = self.daemon.admin_token
            yield daemon.start()
        postgres.drop_database(copy)

    def history(self, cluster, jobs, days, seed, days_before=0):
        first = self.clusters.index(cluster) * self.accounts_each
        accounts = [BUSIEST] + [f"project{first + number}" for number in range(1, self.accounts_each + 1)]
        users = [f"user{first * self.users_each + number}"
                 for number in range(len(accounts) * self.users_each)]
        until = self.facts["until"] - days_before * DAY_S
        return History(jobs, days, accounts, users, until, seed, self.shape)

    def _upload(self, cluster, jobs):
        runs, totals = expected_totals(jobs)
        before_s = servers_processor_s(self.daemon)
        assert self.daemon.upload(*jobs, cluster=cluster)["charged"] == runs
        self.facts["filling_s"] += servers_processor_s(self.daemon) - before_s
        for pool, amount in totals.items():
            self.facts["totals"][pool] = str(self.total(pool) + amount)
        self.facts["runs"].update(job.account for job in jobs if job.start)

    def _fill(self):
        self.facts = {"until": midnight(), "totals": {}, "runs": Counter(), "filling_s": 0}
        histories = {cluster: self.history(cluster, self.jobs, self.years * 365, self.seed + number)
                     for number, cluster in enumerate(self.clusters, len(self.clusters))}
        for turn in zip(*map(uploads, histories.values())):
            for cluster, jobs in zip(self.clusters, turn):
                self._upload(cluster, jobs)
        self._award()
        accounts, users = zip(*{pair for history in histories.values() for pair in history.associations()})
        self.daemon.sql("""insert into members select a.id, u.id, 'member'
                           from unnest(%s, %s) m (account, name)
                           join accounts a on a.name = m.account join users u on u.name = m.name""",
                        list(accounts), list(users))
        self.daemon.sql("vacuum analyze")
        self._record.write_text(json.dumps(self.facts))

    def _award(self):
        """A grant a year for every pool, of a little more than it uses."""
        sheet = self.daemon.folder / "awards.csv"
        for year in range(self.day().year - self.years, self.day().year + 2):
            sheet.write_text("account,resource,amount,starts,ends\n" + "".join(
                f"{pool.replace('/', ',')},{int(self.total(pool)) * 5 // 4 // self.years + 1},"
                f"{year}-01-01,{year}-12-31\n" for pool in self.facts["totals"]))
            self.daemon.cli("grant", "import", sheet, "--reason=committee")

    def day(self, days_before=0):
        """Counted back from the history's last."""
        return date(1970, 1, 1) + timedelta(seconds=self.facts["until"] - 1) - timedelta(days_before)

    @property
    def accounts(self):
        """One of middling rank, which is small, and the busiest."""
        return f"project{self.accounts_each // 4 * 2}", BUSIEST

    def total(self, pool):
        return Decimal(self.facts["totals"].get(pool, 0))

    @property
    def runs(self):
        return sum(self.facts["runs"].values())

    def check_totals(self, daemon=None):
        charged = Counter(charged_totals(daemon or self.daemon))
        wrong = [pool for pool in {*charged, *self.facts["totals"]}
                 if abs(charged[pool] - self.total(pool)) > TOLERANCE]
        assert not wrong, f"allot and the independent sums differ: {wrong[:6]}"


@functools.cache
def _server(bench):
    folder = bench.kept_folder(f"centres-{bench.options.jobs}")
    folder.mkdir(parents=True, exist_ok=True)
    return folder, bench.stack.enter_context(Postgres(folder / "postgres", durable=True))


@functools.cache
def small_centre(bench):
    return Centre(bench, "small", clusters=1, years=3)


@functools.cache
def large_centre(bench):
    return Centre(bench, "large", clusters=10, years=5)


def both_centres(bench):
    return small_centre(bench), large_centre(bench)
