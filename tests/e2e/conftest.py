"""Fixtures. See tests/rig for what each object can do."""
import contextlib
import inspect
import itertools

import pytest

pytest.register_assert_rewrite("rig")

from rig import IS_SANITIZED, Allotd, Postgres, Slurm, scratch_folder  # noqa: E402

_numbers = itertools.count(1)
# Each keeps one worker busy for minutes, and so must not come last.
LONGEST = {"test_slurm_rows", "test_enforce", "test_enforce_escapes", "test_dashboard",
           "test_dashboard_admin", "test_calculator", "test_linters"}


def _starts_slurm(item):
    fixtures = [each.func for found in item._fixtureinfo.name2fixturedefs.values() for each in found]
    return any("Slurm" in inspect.unwrap(each).__code__.co_names for each in (item.function, *fixtures))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A module's tests that share a server go to one worker. The slow ones go first."""
    for item in items:
        if _starts_slurm(item):
            item.add_marker(pytest.mark.slurm)
        if {"shared_slurm", "start_module_allotd"} & set(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(item.module.__name__))
        if IS_SANITIZED and (mark := item.get_closest_marker("unsanitized")):
            item.add_marker(pytest.mark.skip(reason=mark.args[0]))
    items.sort(key=lambda item: (item.module.__name__ not in LONGEST,
                                 "shared_slurm" not in item.fixturenames))


@pytest.fixture(scope="session")
def scratch():
    with scratch_folder() as folder:
        yield folder


@pytest.fixture(scope="session")
def postgres(scratch):
    """Shared: a test that stops it starts it again."""
    with Postgres(scratch / "postgres") as server:
        yield server


@pytest.fixture(scope="session")
def session_slurm(scratch):
    with Slurm(scratch / "slurm") as cluster:
        yield cluster


@pytest.fixture(scope="module")
def shared_slurm(session_slurm):
    """With no other module's jobs, so that a total does not depend on which worker ran what."""
    for table in ("job", "step", "suspend", "resv"):
        session_slurm.sql(f"delete from {session_slurm.name}_{table}_table")
    return session_slurm


@pytest.fixture
def slurm(shared_slurm):
    """One Slurm for a worker's tests, so use your own account names. It is whole and idle afterwards."""
    yield shared_slurm
    for daemon in shared_slurm.daemons:
        shared_slurm.up(daemon)
    shared_slurm.cancel_all()


@contextlib.contextmanager
def _daemons(postgres, scratch):
    def close(daemon):
        print(daemon.log[-8000:])  # pytest shows it only with a failure
        daemon.close()

    def make(start=True, beside=None, **options):
        folder = scratch / f"allotd{next(_numbers)}"
        daemon = Allotd(postgres, folder, database=beside and beside.database, **options)
        daemon.admin_token = beside and beside.admin_token
        stack.callback(close, daemon)
        return daemon.start() if start else daemon

    with contextlib.ExitStack() as stack:
        yield make


@pytest.fixture
def start_allotd(postgres, scratch):
    """A function that takes Allotd's keywords. A daemon that crashes or upsets a sanitizer fails the test.

    beside=OTHER shares another's database; start=False leaves start() or refusal() to the test.
    """
    with _daemons(postgres, scratch) as make:
        yield make


@pytest.fixture(scope="module")
def start_module_allotd(postgres, scratch):
    """The same, for a module's own fixture whose daemon many tests read."""
    with _daemons(postgres, scratch) as make:
        yield make


@pytest.fixture
def allotd(start_allotd):
    """An empty ledger in UTC, with a cluster "rig" that takes uploads and has the default tariff."""
    return start_allotd()
