"""An import's processor time, and balance reads, beside those of --release."""
import functools

from rig import BUILD, sacct_text

from ..centres import servers_processor_s
from ..client import Load
from .reads import CONNECTIONS, write_script


def measure(bench, build, path):
    with bench.allotd() as daemon:
        daemon.program = build / "daemon/allotd"
        before_s = servers_processor_s(daemon.start())
        daemon.cli("import", path)
        import_s = servers_processor_s(daemon) - before_s
        bench.check_totals(daemon)
        pools = bench.expected[1]
        daemon.post("/v1/grants/import", "account,resource,amount,starts,ends\n" + "".join(
            f"{pool.replace('/', ',')},1000000,2020-01-01,2099-12-31\n" for pool in pools),
            reason="benchmark")
        daemon.sql("vacuum analyze")
        daemon.get("/v1/report")  # fills the cache of balances
        return import_s, Load(daemon, write_script(bench, daemon, pools), CONNECTIONS).per_second


def run(bench):
    path = bench.scratch / "release.sacct"
    path.write_text(sacct_text(bench.history))
    old, new = (list(zip(*side)) for side in bench.alternate(
        *(functools.partial(measure, bench, build, path) for build in (bench.options.release, BUILD))))
    then = bench.figure("the release: processor time of an import", old[0], "s")
    bench.target("now / then", bench.figure("this build", new[0], "s") / then, at_most=0.8)
    then = bench.figure("the release: balance reads", old[1], "/s")
    bench.target("now / then", bench.figure("this build", new[1], "/s") / then, at_least=0.9)
