"""What one malloc and free pair costs."""

import json
import statistics

from contestants import OURS, RUNFILES, WORKLOADS, is_there, peers, setups_of
from measure import Setup, added, interleave, print_table, ratio


def _nanos_per_pair(setup: Setup) -> dict[str, float]:
    flags = ["--benchmark_format=json", "--benchmark_min_time=0.04s"]
    results = json.loads(setup.output([RUNFILES / "bench/loops", *flags]))
    return {result["name"]: result["cpu_time"] for result in results["benchmarks"]}


def _instructions_per_pair(setup: Setup) -> float:
    count = 20_000 if setup.name == "heaptrack" else 1_000_000
    short, long = (setup.instructions([WORKLOADS, "pairs", n]) for n in (count, 2 * count))
    return (long - short) / count


def run(rounds: int) -> None:
    contestants = OURS + peers()
    setups = setups_of(contestants)
    results = interleave(setups, rounds, _nanos_per_pair)
    counts = {}
    if is_there("valgrind", "valgrind"):
        counts = {setup.name: _instructions_per_pair(setup) for setup in setups}

    rows = []
    for each in contestants:
        profiled, bare = (
            {loop: [one[loop] for one in results[name]] for loop in results[name][0]}
            for name in (each.name, each.bare.name)
        )
        rows.append(
            [
                each.name,
                f"{counts[each.name] - counts[each.bare.name]:.1f}" if counts else "-",
                f"{statistics.median(bare['Small']):.1f}",
                ratio(profiled["Small"], bare["Small"]).text(2),
                ratio(profiled["NewDelete"], bare["NewDelete"]).text(2),
                *(added(profiled[n], bare[n]).text(0) for n in ("Deep", "Varied", "Large")),
            ]
        )
    header = ["profiler", "64 B: instructions added", "64 B: bare ns", "64 B: time / bare"]
    header += ["`new`: time / bare", "16 KiB: ns added", "16 KiB, varied: ns added"]
    print_table("One pair", [*header, "1 MiB: ns added"], rows)
