"""How long a snapshot holds up the calls that cannot simply go on beside it."""

import random
import statistics
import subprocess
import time

from contestants import GLIBC, HELDMEM, WORKLOADS
from measure import Command, Setup, print_table

# The workload, its sampling, and about how many seconds its snapshot takes.
_HEAPS: dict[str, tuple[Command, str, float]] = {
    "20 million free chunks in 1.5 GiB": (["shards", 40_000_000], "512K", 2),
    "2 million samples": (["shards", 4_000_000], "all", 1),
    "300,000 stacks": (["stacks", 300_000], "all", 0.4),
}
_CALLS = {
    "`exec` or `exit`": "exec",
    "`setuid`": "setuid",
    "a signal to itself": "raise",
    "that, with no thread": "raise-without-threads",
}


def _wait_millis(setup: Setup, command: Command, delay: float) -> float:
    process = setup.start(command)
    assert process.stdout
    process.stdout.readline()
    if str(command[-1]).startswith("raise"):
        return float(process.communicate()[0]) / 1e6
    quiet = subprocess.DEVNULL
    with subprocess.Popen([HELDMEM, "report", str(process.pid)], stdout=quiet, stderr=quiet):
        time.sleep(delay)
        return float(process.communicate("\n")[0]) / 1e6


def run(rounds: int) -> None:
    chance = random.Random(1)
    rows = []
    for name, (workload, sampling, seconds) in _HEAPS.items():
        variables = {"HELDMEM_SAMPLE": sampling, "HELDMEM_DIR": "snapshots"}
        setup = Setup(name, GLIBC.profiled.preload, variables)
        row = [name]
        for call in _CALLS.values():
            command = [WORKLOADS, *workload, call]
            waits = [_wait_millis(setup, command, chance.random() * seconds) for _ in range(rounds)]
            row.append(f"{statistics.median(waits):.0f} ({max(waits):.0f})")
        rows.append(row)
    print_table("Waits for a snapshot in ms, median (most)", ["heap", *_CALLS], rows)
