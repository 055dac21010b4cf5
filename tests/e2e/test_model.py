"""Random sequences of an admin's acts, some at once, against a simple model. ALLOT_SEEDS=1-50 tries more."""
import pytest

from rig.acts import DAEMON_OPTIONS, Admin, seeds

STEPS = 60
KINDS = {*Admin.ON_GRANTS, *Admin.ON_RUNS, *Admin.UNORDERED, "merge"}


@pytest.mark.parametrize("seed", seeds("1-2"))
def test_every_balance_is_the_models_and_the_audit_is_clean(start_allotd, seed):
    admin = Admin(start_allotd(**DAEMON_OPTIONS), seed)
    for step in range(5 * STEPS):
        admin.step()
        admin.check()
        if step >= STEPS and admin.done.keys() >= KINDS:
            return
    pytest.fail(f"allot always refused {KINDS - admin.done.keys()}")
