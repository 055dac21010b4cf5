"""Peak memory during the backfill, and what it costs slurmdbd."""
from .backfill import meters


def run(bench):
    sacct, _, allotd = meters(bench)
    bench.figure("sacct", (each.peak_mb for each in sacct), "MB")
    bench.figure("allotd and its helpers", (each.peak_mb for each in allotd), "MB")
    bench.target("allotd and its helpers, at worst", max(each.peak_mb for each in allotd), "MB", at_most=140)
    baseline = bench.figure("slurmdbd grows, for sacct", (each.slurmdbd_growth_mb for each in sacct), "MB")
    ours = bench.figure("slurmdbd grows, for allotd", (each.slurmdbd_growth_mb for each in allotd), "MB")
    bench.target("its growth, allotd / sacct", ours / baseline, at_most=0.2)
