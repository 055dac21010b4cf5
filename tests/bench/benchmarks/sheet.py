"""A committee's sheet of 5,000 awards to new accounts, and then the same with every amount corrected."""
import time

ROWS = 5000


def load_sheet(daemon, rows, amount):
    """Gives the seconds that `allot grant import` took, and its reply."""
    path = daemon.folder / "awards.csv"
    path.write_text("account,resource,amount,starts,ends\n"
                    + "".join(f"project{row},cpu,{amount},2026-01-01,2099-12-31\n" for row in range(rows)))
    began = time.perf_counter()
    done = daemon.cli("grant", "import", path, "--reason=committee", "--json")
    return time.perf_counter() - began, done.json()


def run(bench):
    def load_twice():
        with bench.allotd() as daemon:
            first_s, first = load_sheet(daemon.start(), ROWS, 1000)
            second_s, second = load_sheet(daemon, ROWS, 2000)
        assert (first["created"], second["amended"]) == (ROWS, ROWS)
        return first_s, second_s

    [times] = bench.alternate(load_twice)
    for label, seconds in zip(("grants them", "amends them"), zip(*times)):
        bench.target(label, bench.figure(f"allot grant import {label}", seconds, "s"), "s", at_most=2)
