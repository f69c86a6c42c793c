"""How the cost changes with threads, the size of the heap, and the number of stacks."""

import json
import statistics
import time
from functools import partial

from contestants import GLIBC, HELDMEM, WORKLOADS, setups_of
from measure import Command, Figure, Setup, added, interleave, print_table, usage_of

SETUPS = setups_of([GLIBC])
MIB = 2**20


def _numbers(command: Command, setup: Setup) -> list[float]:
    return [float(word) for word in setup.output(command).split()]


def _added(results: dict[str, list[list[float]]], column: int, scale: float = 1) -> Figure:
    profiled, bare = (
        [row[column] * scale for row in results[name]] for name in (GLIBC.name, GLIBC.bare.name)
    )
    return added(profiled, bare)


def _millis(command: Command, setup: Setup = GLIBC.bare) -> float:
    start = time.perf_counter()
    setup.output(command)
    return 1000 * (time.perf_counter() - start)


def _threads(rounds: int) -> list[list[str]]:
    rows = []
    memory = {}
    for count in (1, 2, 64, 2000):
        results = interleave(SETUPS, rounds, partial(_numbers, [WORKLOADS, "threads", count]))
        rows.append([f"ns added to a pair, threads: {count:,}", _added(results, 0).text(1)])
        memory[count] = _added(results, 1).median
    results = interleave(SETUPS, rounds, partial(_numbers, [WORKLOADS, "handover"]))
    rows.append(["ns added to a pair, freed by another thread", _added(results, 0).text(1)])
    per_thread = (memory[2000] - memory[64]) / (2000 - 64)
    return [*rows, ["Resident bytes added for each thread", f"{per_thread:.0f}"]]


def _heap(gib: int, setup: Setup) -> list[float]:
    process = setup.start([WORKLOADS, "heap", gib])
    assert process.stdout
    figures = [float(process.stdout.readline()), 0]
    if setup.preload:
        report = json.loads(GLIBC.bare.output([HELDMEM, "report", "--format=json", process.pid]))
        figures[1] = report["rss"]["parts"]["profiler"]
    process.communicate()
    return figures


def _heaps(rounds: int) -> list[list[str]]:
    rows = []
    for gib in (0, 4, 40):
        results = interleave(SETUPS, rounds, partial(_heap, gib))
        ours = _added(results, 1, 1 / MIB).median
        rows.append([f"ns added to a pair beside {gib} GiB", _added(results, 0).text(1)])
        rows.append([f"MiB of heldmem's own beside {gib} GiB, in a snapshot", f"{ours:.1f}"])
    return rows


def _snapshots(rounds: int) -> list[list[str]]:
    rows = []
    every_block = {"HELDMEM_SAMPLE": "all", "HELDMEM_DIR": "snapshots"}
    setup = Setup("every block", GLIBC.profiled.preload, every_block)
    for count in (10_000, 100_000, 1_000_000):
        pauses, writes = [], []
        for _ in range(rounds if count < 1_000_000 else 3):
            process = setup.start([WORKLOADS, "stacks", count])
            assert process.stdout
            process.stdout.readline()
            start = time.perf_counter()
            path = GLIBC.bare.output([HELDMEM, "snapshot", process.pid]).strip()
            writes.append(1000 * (time.perf_counter() - start))
            pauses.append(float(process.communicate()[0]) / 1e6)
        report = statistics.median(_millis([HELDMEM, "report", path]) for _ in range(3))
        rows.append([f"ms for `heldmem snapshot`, {count:,} stacks", Figure.of(writes).text(0)])
        rows.append(["ms of the longest pause meanwhile", Figure.of(pauses).text(1)])
        rows.append(["ms for `heldmem report` on it", f"{report:.0f}"])
        for flag in "--format=text", "--format=json":
            usage = usage_of(GLIBC.bare.start([HELDMEM, "report", flag, "-o", "report", path]))
            rows.append([f"MiB that it takes with `{flag}`", f"{usage.ru_maxrss / 1024:.0f}"])
    return rows


def run(rounds: int) -> None:
    starts = interleave(SETUPS, 30 * rounds, partial(_millis, ["true"]))
    start = added(starts[GLIBC.name], starts[GLIBC.bare.name])
    few = max(3, rounds // 3)
    rows = [*_threads(few), *_heaps(rounds), ["ms added to starting `true`", start.text(2)]]
    print_table("Scale, over glibc", ["figure", "value"], rows + _snapshots(few))
