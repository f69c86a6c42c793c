"""What one malloc and free pair costs."""

import json
import statistics
from functools import partial

from contestants import OURS, RUNFILES, WORKLOADS, Contestant, is_there, peers, setups_of
from measure import Setup, added, interleave, print_table, ratio

SMALL_LOOPS = ("Small", "NewDelete")
LARGE_LOOPS = ("Deep", "VariedAtFirst", "Varied", "Large")


def _nanos_per_pair(loop: str, setup: Setup) -> float:
    flags = [f"--benchmark_filter=^{loop}$", "--benchmark_format=json"]
    flags += ["--benchmark_min_time=0.005s"]
    if loop in SMALL_LOOPS:
        flags.append("--benchmark_min_warmup_time=0.002")
    results = json.loads(setup.output([RUNFILES / "bench/loops", *flags]))
    return float(results["benchmarks"][0]["cpu_time"])


def _times(each: Contestant, loop: str, rounds: int) -> tuple[list[float], list[float]]:
    """Short runs side by side, since a shared machine's speed changes from second to second."""
    results = interleave(setups_of([each]), rounds, partial(_nanos_per_pair, loop))
    return results[each.name], results[each.bare.name]


def _instructions_per_pair(setup: Setup) -> float:
    count = 1_000_000
    short, long = (setup.instructions([WORKLOADS, "pairs", n]) for n in (count, 2 * count))
    return (long - short) / count


def run(rounds: int) -> None:
    can_count = is_there("valgrind", "valgrind")
    rows = []
    for each in OURS + peers():
        count = "-"
        # heaptrack records nothing under Valgrind.
        if can_count and each.name != "heaptrack":
            count = (
                f"{_instructions_per_pair(each.profiled) - _instructions_per_pair(each.bare):.1f}"
            )
        small = [_times(each, loop, 5 * rounds) for loop in SMALL_LOOPS]
        rows.append(
            [
                each.name,
                count,
                f"{statistics.median(small[0][1]):.1f}",
                *(ratio(*times).text(2) for times in small),
                *(added(*_times(each, loop, rounds)).text(0) for loop in LARGE_LOOPS),
            ]
        )
    header = ["profiler", "64 B: instructions added", "64 B: bare ns", "64 B: time / bare"]
    header += ["`new`: time / bare", "16 KiB: ns added", "varied, after 50 ms: ns added"]
    header += ["varied, after 1 s: ns added"]
    print_table("One pair", [*header, "1 MiB: ns added"], rows)
