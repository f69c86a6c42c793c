"""How long attaching and detaching hold a program up."""

import statistics
import subprocess
from pathlib import Path

from contestants import HELDMEM, RUNFILES
from measure import print_table

_STEPS = {"first `attach`": "attach", "`detach`": "detach", "`attach` again": "attach"}


def _pauses(libraries: str) -> list[float]:
    """In milliseconds, for each step, with the snapshot that `attach` takes."""
    command = ["env", f"LD_PRELOAD={libraries}", str(RUNFILES / "tests/attach/busy"), "pauses", "-"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0) as process:
        assert process.stdin and process.stdout
        process.stdout.readline()
        pauses = []
        for verb in _STEPS.values():
            subprocess.run([HELDMEM, verb, str(process.pid)], check=True, capture_output=True)
            process.stdin.write(b"\n")
            pauses.append(int(process.stdout.readline()) / 1000)
    return pauses


def run(rounds: int) -> None:
    jemalloc = Path(HELDMEM).resolve().parent.parent / "lib/heldmem/libjemalloc.so.2"
    rows = []
    for name, libraries in [("glibc", ""), ("jemalloc", str(jemalloc))]:
        steps = zip(*(_pauses(libraries) for _ in range(rounds)), strict=True)
        rows.append([name, *(f"{statistics.median(ms):.1f} ({max(ms):.1f})" for ms in steps)])
    print_table("Attaching: the longest pause in ms, median (most)", ["allocator", *_STEPS], rows)
