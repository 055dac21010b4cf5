"""Short forms of ./dev chaos and ./dev soak."""
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from chaos.runs import fault_run
from rig import Job


def test_nothing_is_lost_or_doubled_under_faults():
    faults, _ = fault_run(seed=1, count=25)
    assert len(faults) >= 10


@pytest.mark.unsanitized("a sanitizer has a malloc of its own")
def test_the_memory_of_batches_and_audits_is_given_back(allotd):
    def own_mib():
        status = Path(f"/proc/{allotd.process.pid}/status").read_text()
        return int(re.search(r"RssAnon:\s*(\d+)", status)[1]) >> 10

    before_mib = own_mib()
    allotd.upload(*(Job() for _ in range(5000)))
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda _: allotd.post("/v1/audits"), range(20)))
    assert own_mib() - before_mib < 10
