"""What a Python program that does little but make objects pays, beside its peers."""

import os
import statistics
import subprocess
from functools import partial
from pathlib import Path

from contestants import GLIBC
from measure import Setup, print_table, ratio, share_one_cpu

WORKS = {
    "Dicts that die at once": """
for n in range(1200): len([{"row": i, "text": f"{n}:{i}"} for i in range(2000)])""",
    "Dicts that are kept": """
kept = [{"id": n, "path": f"/orders/{n}", "tags": (n, n + 1)} for n in range(900_000)]""",
    "JSON, there and back": """
import json
for _ in range(20): json.loads(json.dumps([{str(i): [i]} for i in range(20000)]))""",
    "Trees of tuples": """
def tree(depth): return (tree(depth - 1), tree(depth - 1)) if depth else [depth]
for _ in range(40): tree(16)""",
}

# As `memray run --trace-python-allocators`, which it takes to see small objects.
MEMRAY = """import memray
log = memray.FileDestination("/dev/null", overwrite=True, compress_on_exit=False)
tracker = memray.Tracker(destination=log, trace_python_allocators=True)
tracker.__enter__()
"""


def _seconds(python: Path, work: str, setup: Setup) -> float:
    return setup.cpu_seconds([python, "-c", (MEMRAY if setup.name == "memray" else "") + work])


def run(rounds: int) -> None:
    # It is large, so it is installed only for this table.
    installer = Path(os.environ["BUILD_WORKSPACE_DIRECTORY"]) / "tools/conda-env"
    prefix = subprocess.check_output([installer, "python-data"], text=True).strip()
    python = Path(prefix) / "bin/python3"
    own = {"PYTHONMALLOC": "pymalloc"}
    bare = Setup("bare", variables=own)
    ours = [
        Setup("heldmem", GLIBC.profiled.preload, own),
        Setup("`frames`", GLIBC.profiled.preload, own | {"HELDMEM_PYTHON": "frames"}),
        Setup("`HELDMEM_SAMPLE=512K`", GLIBC.profiled.preload, own | {"HELDMEM_SAMPLE": "512K"}),
    ]
    peers = [
        Setup("memray", variables=own),
        Setup("`tracemalloc`", variables=own | {"PYTHONTRACEMALLOC": "1"}),
    ]
    rows = []
    for name, work in WORKS.items():
        times = share_one_cpu([bare, *ours], rounds, partial(_seconds, python, work))
        slow = share_one_cpu([bare, *peers], min(rounds, 3), partial(_seconds, python, work))
        rows.append(
            [
                name,
                f"{statistics.median(times[bare.name]):.2f}",
                *(ratio(times[each.name], times[bare.name]).text(3) for each in ours),
                *(ratio(slow[each.name], slow[bare.name]).text(1) for each in peers),
            ]
        )
    header = ["work", "bare s", *(each.name for each in ours + peers)]
    print_table("Python: CPU time / bare", header, rows)
