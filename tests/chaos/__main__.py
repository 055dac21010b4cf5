"""./dev chaos and ./dev soak."""
import argparse
import collections
import random
import sys

from rig.process import unwind_on_signals

from .host import can_mount
from .runs import fault_run, soak

# A soak's first quarter fills the pools and caches. From the second to the last, a measure may rise by this.
GROWTH_SHARE, GROWTH_UNITS = 0.05, 2


def report_faults(options):
    if not can_mount():
        print("No disk will be filled: that takes a tmpfs, which only root can mount.")
    faults, summary = fault_run(options.seed, options.faults)
    kinds, steps = collections.Counter(), collections.defaultdict(set)
    for name, count in faults.items():
        kind, _, step = name.partition(": ")
        kinds[kind] += count
        steps[kind] |= {step} - {""}
    for kind, count in sorted(kinds.items()):
        print(f"{count:6}  {kind}" + (f" ({len(steps[kind])} different steps)" if steps[kind] else ""))
    print(f"Survived {kinds.total()} faults: {summary}.")


def report_soak(options):
    medians, summary = soak(options.seed, options.minutes)
    print(f"{'Median by quarter':18}" + "".join(f"{quarter:8}" for quarter in range(1, 5)))
    for measure, quarters in medians.items():
        print(f"{measure:18}" + "".join(f"{value:8.1f}" for value in quarters))
    print(f"{summary}.")
    if grown := [measure for measure, (_, second, _, last) in medians.items()
                 if last > second * (1 + GROWTH_SHARE) + GROWTH_UNITS]:
        sys.exit(f"Not flat: {', '.join(grown)}.")


def main():
    parser = argparse.ArgumentParser(prog="./dev")
    commands = parser.add_subparsers(required=True)
    chaos, soaking = commands.add_parser("chaos"), commands.add_parser("soak")
    chaos.add_argument("--faults", type=int, default=1000, help="how many (%(default)s)")
    soaking.add_argument("--minutes", type=float, default=20, help="how long (%(default)s)")
    for command, report in ((chaos, report_faults), (soaking, report_soak)):
        command.add_argument("--seed", type=int, default=random.randrange(10000),
                             help="of the acts and the faults; their timing is the machine's")
        command.set_defaults(report=report)
    options = parser.parse_args()
    print(f"Seed {options.seed}.", flush=True)
    unwind_on_signals()
    options.report(options)


main()
