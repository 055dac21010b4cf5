import argparse
import contextlib
import importlib
import os
import pkgutil
import sys
from pathlib import Path

from rig.process import unwind_on_signals

from . import benchmarks
from .harness import SHAPES, Bench

MODULES = {module.name: importlib.import_module(f"{benchmarks.__name__}.{module.name}")
           for module in pkgutil.iter_modules(benchmarks.__path__)}


def summary(name):
    return MODULES[name].__doc__.splitlines()[0]


def parse_arguments():
    parser = argparse.ArgumentParser(
        prog="./dev bench", formatter_class=argparse.RawDescriptionHelpFormatter,
        description="Times allot beside its baselines. Exits with 1 if a target is missed.",
        epilog="benchmarks:\n" + "\n".join(f"  {name:12}{summary(name)}" for name in MODULES))
    parser.add_argument("names", nargs="*", metavar="NAME", help="which benchmarks (default: all)")
    parser.add_argument("--jobs", type=int, default=1_000_000, help="in the history (default: a million)")
    parser.add_argument("--days", type=int, default=90, help="that it spans (default: 90)")
    parser.add_argument("--seed", type=int, default=1, help="for another history of the same size")
    parser.add_argument("--shape", choices=SHAPES, default="bursty",
                        help="steady has a tenth of the accounts, long jobs and few arrays (default: bursty)")
    parser.add_argument("--repeat", type=int, default=3, help="times that each side runs (default: 3)")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the loaded Slurm here for reuse")
    parser.add_argument("--release", type=Path, metavar="BUILD",
                        help="a build folder of an earlier release, for the benchmarks release and upgrade")
    options = parser.parse_args()
    for name in set(options.names) - MODULES.keys():
        parser.error(f"there is no benchmark {name}, only {', '.join(MODULES)}")
    if min(options.jobs, options.days, options.repeat) < 1:
        parser.error("--jobs, --days and --repeat must be at least 1")
    return options


def main():
    options = parse_arguments()
    unwind_on_signals()
    sys.stdout.reconfigure(line_buffering=True)
    with contextlib.ExitStack() as stack:
        bench = Bench(options, stack)
        history = bench.history
        print(f"{history.count:,} {options.shape} jobs over {history.days} days, "
              f"{len(history.accounts):,} accounts, seed {history.seed}, "
              f"{len(os.sched_getaffinity(0))} cores. Medians, with the least and the most.")
        for name in options.names or MODULES:
            print(f"\n{name}: {summary(name)}")
            if name in ("release", "upgrade") and not options.release:
                print("  skipped: it needs --release")
            else:
                MODULES[name].run(bench)
    return 1 if bench.missed else 0


try:
    sys.exit(main())
except KeyboardInterrupt:
    sys.exit(130)
