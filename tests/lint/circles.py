"""Groups of C files that call each other in a circle, from the symbols of the built objects."""
import collections
import json
import subprocess

from rig.process import BUILD, ROOT


def calls():
    """For each file, the files whose symbols it uses."""
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    sources = {each["output"]: str((BUILD / each["file"]).resolve().relative_to(ROOT)) for each in commands
               if not each["output"].startswith("tests/")}
    listing = subprocess.run(["nm", "--extern-only", "--portability", "--print-file-name", *sources],
                             cwd=BUILD, check=True, capture_output=True, text=True).stdout
    homes, uses = collections.defaultdict(set), collections.defaultdict(set)
    for line in listing.splitlines():
        output, symbol, kind, *_ = line.split()
        (uses if kind == "U" else homes)[symbol].add(sources[output.rstrip(":")])
    graph = collections.defaultdict(set)
    for symbol, users in uses.items():
        for user in users:
            # Two programs may each have a function of one name.
            graph[user] |= {home for home in homes[symbol] if len(homes[symbol]) == 1
                            or home.split("/")[0] in ("lib", user.split("/")[0])}
    return graph


def reached(graph, start):
    seen, waiting = set(), [start]
    while waiting:
        new = graph.get(waiting.pop(), set()) - seen
        seen |= new
        waiting += new
    return seen


def circles():
    graph = calls()
    reach = {file: reached(graph, file) for file in graph}
    groups = {tuple(sorted(other for other in reach[file] if file in reach.get(other, ()))) for file in graph}
    return sorted(groups - {()})
