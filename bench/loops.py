"""What one malloc and free pair costs."""

import json
import statistics
from functools import partial

from contestants import OURS, RUNFILES, WORKLOADS, Contestant, is_there, peers, setups_of
from measure import Figure, Setup, differences, interleave, print_table, ratio

SMALL_LOOPS = {"Small": "time / bare", "NewDelete": "`new`: time / bare"}
LARGE_LOOPS = {
    "Deep": "16 KiB, one stack",
    "VariedAtFirst": "4,096 stacks, after 50 ms",
    "Varied": "4,096 stacks, after 1 s",
    "Large": "1 MiB, one stack",
}
YARDSTICK = "jemalloc prof"


def _nanos_per_pair(loop: str, setup: Setup) -> float:
    flags = [f"--benchmark_filter=^{loop}$", "--benchmark_format=json"]
    flags += ["--benchmark_min_time=0.005s"]
    if loop in SMALL_LOOPS:
        flags.append("--benchmark_min_warmup_time=0.002")
    results = json.loads(setup.output([RUNFILES / "bench/loops", *flags]))
    return float(results["benchmarks"][0]["cpu_time"])


def _times(contestants: list[Contestant], loop: str, rounds: int) -> dict[str, list[float]]:
    """Short runs side by side, since a shared machine's speed changes from second to second."""
    return interleave(setups_of(contestants), rounds, partial(_nanos_per_pair, loop))


def _instructions_per_pair(setup: Setup) -> float:
    count = 1_000_000
    short, long = (setup.instructions([WORKLOADS, "pairs", n]) for n in (count, 2 * count))
    return (long - short) / count


def _small_blocks(contestants: list[Contestant], rounds: int) -> None:
    can_count = is_there("valgrind", "valgrind")
    rows = []
    for each in contestants:
        count = "-"
        # heaptrack records nothing under Valgrind.
        if can_count and each.name != "heaptrack":
            count = (
                f"{_instructions_per_pair(each.profiled) - _instructions_per_pair(each.bare):.1f}"
            )
        loops = [_times([each], loop, 5 * rounds) for loop in SMALL_LOOPS]
        bare = f"{statistics.median(loops[0][each.bare.name]):.1f}"
        ratios = [ratio(times[each.name], times[each.bare.name]).text(2) for times in loops]
        rows.append([each.name, count, bare, *ratios])
    header = ["profiler", "instructions added", "bare ns", *SMALL_LOOPS.values()]
    print_table("A pair of 64 bytes", header, rows)


def _large_blocks(contestants: list[Contestant], rounds: int) -> None:
    """Each round runs them all, so that rows can be compared."""
    loops = [_times(contestants, loop, rounds) for loop in LARGE_LOOPS]
    added = {
        each.name: [differences(times[each.name], times[each.bare.name]) for times in loops]
        for each in contestants
    }
    rows = [[name, *(Figure.of(each).text(0) for each in row)] for name, row in added.items()]
    if YARDSTICK in added:
        name = contestants[0].name
        shares = map(ratio, added[name], added[YARDSTICK])
        rows.append([f"{name} / {YARDSTICK}", *(share.text(3) for share in shares)])
    print_table("ns added to a pair, 30 frames deep", ["profiler", *LARGE_LOOPS.values()], rows)


def run(rounds: int) -> None:
    contestants = OURS + peers()
    _small_blocks(contestants, rounds)
    _large_blocks(contestants, rounds)
