"""What real programs pay."""

import shutil
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from contestants import GLIBC, RUNFILES, Contestant, is_there, setups_of
from measure import (
    Command,
    Setup,
    cachegrind,
    count_instructions,
    cpu_seconds_of,
    interleave,
    print_table,
    ratio,
    share_one_cpu,
)

JAVA = (RUNFILES.parent / "toolchain/lib/jvm/bin/java").resolve()

PYTHON = (
    "import json\nfor _ in range(6): json.loads(json.dumps([{str(i): [i]} for i in range(20000)]))"
)
SQL = """CREATE TABLE t AS
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 80000)
SELECT i, printf('%x', i * 2654435761) AS s FROM n; CREATE INDEX by_s ON t(s);
SELECT count(*) FROM (SELECT group_concat(s) FROM t GROUP BY substr(s, 1, 3));"""
CXX = '#include <map>\n#include <string>\nint f(std::map<std::string, int> m) { return m["a"]; }'

# Runs a workload behind a prefix such as valgrind's, and returns its CPU seconds.
Workload = Callable[[Setup, list[str]], float]


def _command(command: Command) -> Workload:
    return lambda setup, prefix: setup.cpu_seconds([*prefix, *command])


def _redis(setup: Setup, prefix: list[str]) -> float:
    """The server's time alone. It keeps the jemalloc that it links."""
    socket = Path(f"redis-{threading.get_native_id()}.socket")
    server = setup.start(
        [*prefix, "redis-server", "--port", 0, "--unixsocket", socket, "--save", ""]
    )
    try:
        while not socket.exists() and server.poll() is None:
            time.sleep(0.01)
        load = "-t set,get,lpush,hset -P 32 -d 200 -n 40000 -r 20000"
        GLIBC.bare.output(["redis-benchmark", "-s", socket, *load.split()])
    finally:
        server.terminate()
    return cpu_seconds_of(server)


def _workloads() -> dict[str, Workload]:
    Path("unit.cc").write_text(CXX)
    source = RUNFILES / "bench/Buffers.java"
    candidates: list[tuple[str, str, Workload]] = [
        ("Redis under load", "redis-server", _redis),
        ("`g++`", "g++", _command(["g++", "-O2", "-c", "unit.cc", "-o", "/dev/null"])),
        ("Python", "python3", _command([sys.executable, "-c", PYTHON])),
        ("SQLite", "sqlite3", _command(["sqlite3", ":memory:", SQL])),
    ]
    found = {name: workload for name, needs, workload in candidates if is_there(needs, needs)}
    return found | {"`javac`": _command([JAVA.with_name("javac"), "-d", ".", source])}


def _instructions(workload: Workload, setup: Setup) -> int:
    with tempfile.TemporaryDirectory() as folder:
        workload(setup, cachegrind(folder))
        return count_instructions(folder)


def run(rounds: int) -> None:
    # The first three show how exact the method is, and where the cost comes from.
    setups = [
        Setup("bare again"),
        Setup("a wrapper that only jumps", [RUNFILES / "bench/libpass_through.so"]),
        Setup("heldmem, no samples", GLIBC.profiled.preload, {"HELDMEM_SAMPLE": "1T"}),
        Setup("heldmem", GLIBC.profiled.preload),
    ]
    rows = []
    medians = []
    for name, workload in _workloads().items():
        times = share_one_cpu([GLIBC.bare, *setups], 2 * rounds, partial(_seconds, workload))
        bare = times[GLIBC.bare.name]
        figures = [ratio(times[setup.name], bare) for setup in setups]
        medians.append([figure.median for figure in figures])
        # A JVM compiles by the clock, so its count varies too much.
        counted = "-"
        if name != "`javac`" and shutil.which("valgrind"):
            ours, theirs = (_instructions(workload, s) for s in (GLIBC.profiled, GLIBC.bare))
            counted = f"{ours / theirs:.4f}"
        cells = [figure.text(3) for figure in figures]
        rows.append([name, f"{statistics.median(bare):.2f}", *cells, counted])
    means = [f"{statistics.geometric_mean(column):.3f}" for column in zip(*medians, strict=True)]
    rows.append(["geometric mean", "", *means, ""])
    header = ["program", "bare s", *(setup.name for setup in setups), "heldmem's instructions"]
    print_table("Real programs: CPU time / bare", header, rows)


def _seconds(workload: Workload, setup: Setup) -> float:
    return workload(setup, [])


def _java_seconds(arguments: Command, setup: Setup) -> float:
    return setup.cpu_seconds(
        [JAVA, "-Xmx256m", *setup.java_flags, "-cp", ".", "Buffers", *arguments]
    )


def run_java(rounds: int, async_profiler: Path | None) -> None:
    source = RUNFILES / "bench/Buffers.java"
    GLIBC.bare.output([JAVA.with_name("javac"), "-d", ".", source])
    contestants = [GLIBC]
    if async_profiler:
        flag = f"-agentpath:{async_profiler}=start,nativemem=512k,file=profile.jfr"
        contestants.append(Contestant(Setup("async-profiler", java_flags=[flag]), GLIBC.bare))
    cases: dict[str, Command] = {
        "2,000 Inflaters kept, 100,000 ended": ["inflaters", 2000, 50],
        "500 direct buffers kept, 2,000,000 blocks of 64 KiB freed": ["direct", 500, 4000],
    }
    rows = []
    for name, arguments in cases.items():
        times = interleave(setups_of(contestants), rounds, partial(_java_seconds, arguments))
        rows.append(
            [name, *(ratio(times[c.name], times[c.bare.name]).text(3) for c in contestants)]
        )
    print_table("Java: CPU time / bare", ["work", *(each.name for each in contestants)], rows)
