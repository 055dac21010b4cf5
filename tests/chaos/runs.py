"""The fault run and the soak."""
import collections
import contextlib
import os
import random
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rig import scratch_folder

from .centre import Centre
from .faults import NodeFaults, PostgresFaults, SlurmFaults
from .work import Work

LONG_RUN_FAULTS = 200  # from which on a run has time for every step, and for a lock to time out
SAMPLES = 120


class Loops:
    """Threads that each repeat a function. The first failure ends them all."""

    def __init__(self, threads):
        self.threads, self.ending, self.futures = threads, threading.Event(), []

    def add(self, function, chance, pause_s):
        def repeat():
            try:
                while not self.ending.wait(chance.uniform(0, 2 * pause_s)):
                    function(chance)
            finally:
                self.ending.set()
        self.futures.append(self.threads.submit(repeat))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.ending.set()
        for failure in [future.exception() for future in self.futures]:
            if failure:
                raise failure


@contextlib.contextmanager
def busy_centre(seed, is_faulty):
    # The threads outlast the centre, since a server dies with the thread that started it.
    with ThreadPoolExecutor(24) as threads, scratch_folder() as folder, contextlib.ExitStack() as stack:
        centre = Centre(stack, folder, is_faulty)
        try:
            yield centre, Work(centre, seed), threads
        except BaseException:
            for node in centre.nodes:
                print(f"--- {node.folder.name} allotd\n{node.log[-5000:]}")
            raise


def dealer(faults, is_long, done):
    """Deals from a shuffled deck, so that every fault comes before any comes again."""
    hand = []

    def deal(chance):
        if not hand:
            hand.extend(faults.deck(is_long))
            chance.shuffle(hand)
        if name := hand.pop()():
            done.append(name)
    return deal


def fault_run(seed, count):
    """Gives how often each fault struck, and a line on the work done."""
    done, began = [], time.monotonic()
    with busy_centre(seed, is_faulty=True) as (centre, work, threads):
        chances = [random.Random(f"{seed} {lane}") for lane in range(4)]
        lanes = [(NodeFaults(centre, node, chance), 0.15) for node, chance in zip(centre.nodes, chances)]
        lanes += [(PostgresFaults(centre, chances[2]), 4), (SlurmFaults(centre, chances[3]), 3)]
        with Loops(threads) as chores, Loops(threads) as faults:
            for chore in work.chores:
                chores.add(*chore)
            for lane, pause_s in lanes:
                faults.add(dealer(lane, count >= LONG_RUN_FAULTS, done), lane.chance, pause_s)
            while len(done) < count and not faults.ending.wait(0.1) and not chores.ending.is_set():
                continue
        work.check()
        return collections.Counter(done), f"{work.summary()}, in {time.monotonic() - began:.0f} s"


def footprint(centre):
    """Of both daemons together."""
    folders = [Path(f"/proc/{node.process.pid}") for node in centre.nodes]
    pages = sum(int((folder / "statm").read_text().split()[1]) for folder in folders)
    return {"memory (MiB)": round(pages * os.sysconf("SC_PAGESIZE") / 2 ** 20, 1),
            "descriptors": sum(len(os.listdir(folder / "fd")) for folder in folders),
            "threads": sum(len(os.listdir(folder / "task")) for folder in folders),
            "connections": sum(len(node.wire.links) for node in centre.nodes)}


def soak(seed, minutes):
    """Gives each measure's median in each quarter of the time, and a line on the work done."""
    samples = []
    with busy_centre(seed, is_faulty=False) as (centre, work, threads):
        with Loops(threads) as chores:
            for chore, chance, pause_s in work.chores:
                chores.add(chore, chance, max(3 * pause_s, 1))
            while len(samples) < SAMPLES and not chores.ending.wait(minutes * 60 / SAMPLES):
                samples.append(footprint(centre))
        work.check()
        quarters = [samples[at:at + SAMPLES // 4] for at in range(0, SAMPLES, SAMPLES // 4)]
        return {measure: [statistics.median(sample[measure] for sample in quarter) for quarter in quarters]
                for measure in samples[0]}, work.summary()
