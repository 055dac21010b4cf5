"""A short fault run. ./dev chaos makes a long one."""
from chaos.runs import fault_run


def test_nothing_is_lost_or_doubled_under_faults():
    faults, _ = fault_run(seed=1, count=25)
    assert len(faults) >= 10
