"""The project's own files."""
import functools
import os
from pathlib import Path

from rig.process import ROOT

NOT_OURS = {".git", "node_modules", "__pycache__", ".mypy_cache", ".pytest_cache", ".cache"}


@functools.cache
def files():
    found = []
    for folder, children, names in os.walk(ROOT):
        children[:] = [child for child in children
                       if child not in NOT_OURS and not Path(folder, child, "meson-private").exists()]
        found += [Path(folder, name).relative_to(ROOT) for name in names]
    return sorted(found)


def files_ending(*suffixes):
    return [path for path in files() if path.suffix in suffixes]
