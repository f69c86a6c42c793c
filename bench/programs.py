"""What real programs pay."""

import statistics
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from contestants import GLIBC, RUNFILES, SYSTEM, Contestant, is_there, setups_of
from measure import (
    Command,
    Setup,
    cpu_seconds_of,
    interleave,
    print_table,
    ratio,
    share_one_cpu,
)

JAVA = (RUNFILES.parent / "toolchain/lib/jvm/bin/java").resolve()

PYTHON = """import json
for _ in range({}): json.loads(json.dumps([{{str(i): [i]}} for i in range(20000)]))"""
SQL = """CREATE TABLE t AS
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT {})
SELECT i, printf('%x', i * 2654435761) AS s FROM n; CREATE INDEX by_s ON t(s);
SELECT count(*) FROM (SELECT group_concat(s) FROM t GROUP BY substr(s, 1, 3));"""
PERL = 'for (1..14) { my %h; $h{"key$_"} = [split /,/, "a,b,$_"] for 1..50000; join "", keys %h }'
CXX = '#include <map>\n#include <string>\nint f(std::map<std::string, int> m) { return m["a"]; }'
LONG_CXX = '#include <regex>\nbool f(std::string s) { return regex_search(s, std::regex("a+b")); }'

# Returns its CPU seconds.
Workload = Callable[[Setup], float]


def _command(command: Command) -> Workload:
    return lambda setup: setup.cpu_seconds(command)


def _redis(setup: Setup) -> float:
    """The server's time alone. It keeps the jemalloc that it links."""
    socket = Path(f"redis-{threading.get_native_id()}.socket")
    server = setup.start(["redis-server", "--port", 0, "--unixsocket", socket, "--save", ""])
    try:
        while not socket.exists() and server.poll() is None:
            time.sleep(0.01)
        load = "-t set,get,lpush,hset -P 32 -d 200 -n 40000 -r 20000"
        GLIBC.bare.output(["redis-benchmark", "-s", socket, *load.split()])
    finally:
        server.terminate()
    return cpu_seconds_of(server)


def _compile(name: str, source: str, level: str) -> Workload:
    Path(name).write_text(source)
    return _command(["g++", level, "-c", name, "-o", "/dev/null"])


def _available(candidates: list[tuple[str, str, Workload]]) -> dict[str, Workload]:
    return {name: workload for name, needs, workload in candidates if is_there(needs, needs)}


def _short() -> dict[str, Workload]:
    found = _available(
        [
            ("Redis under load", "redis-server", _redis),
            ("`g++`", "g++", _compile("unit.cc", CXX, "-O2")),
            ("Python", "python3", _command([sys.executable, "-c", PYTHON.format(6)])),
            ("SQLite", "sqlite3", _command(["sqlite3", ":memory:", SQL.format(80_000)])),
        ]
    )
    source = RUNFILES / "bench/Buffers.java"
    return found | {"`javac`": _command([JAVA.with_name("javac"), "-d", ".", source])}


def _longer() -> dict[str, Workload]:
    return _available(
        [
            ("`g++`", "g++", _compile("long.cc", LONG_CXX, "-O1")),
            ("Perl", "perl", _command(["perl", "-e", PERL])),
            ("Python", "python3", _command([sys.executable, "-c", PYTHON.format(50)])),
            ("SQLite", "sqlite3", _command(["sqlite3", ":memory:", SQL.format(1_200_000)])),
        ]
    )


def _allocating() -> dict[str, Workload]:
    program = RUNFILES / "bench/busy_heap"
    return {
        "Big numbers": _command([program, "numbers", 12_000_000]),
        "A map of strings": _command([program, "words", 3_000_000]),
    }


def _contestants() -> list[Contestant]:
    # The first three show how exact the method is, and where the cost comes from.
    library = GLIBC.profiled.preload
    over_glibc = [
        Setup("bare again"),
        Setup("a wrapper that only jumps", [RUNFILES / "bench/libpass_through.so"]),
        Setup("heldmem, no samples", library, {"HELDMEM_SAMPLE": "1T"}),
        Setup("heldmem", library),
    ]
    found = [Contestant(setup, GLIBC.bare) for setup in over_glibc]
    if is_there(jemalloc := SYSTEM / "libjemalloc.so.2", "libjemalloc2"):
        over_jemalloc = [
            Setup("heldmem over jemalloc", [*library, jemalloc]),
            Setup("jemalloc prof", [jemalloc], {"MALLOC_CONF": "prof:true"}),
        ]
        found += [Contestant(setup, Setup("jemalloc", [jemalloc])) for setup in over_jemalloc]
    return found


def _table(title: str, workloads: dict[str, Workload], rounds: int) -> None:
    contestants = _contestants()
    rows = []
    medians = []
    for name, workload in workloads.items():
        # Two at a time: a process that has less of the CPU does as much by the clock.
        pairs = [share_one_cpu(setups_of([each]), rounds, workload) for each in contestants]
        figures = [
            ratio(times[each.name], times[each.bare.name])
            for each, times in zip(contestants, pairs, strict=True)
        ]
        medians.append([figure.median for figure in figures])
        bare = statistics.median(pairs[0][GLIBC.bare.name])
        rows.append([name, f"{bare:.2f}", *(figure.text(3) for figure in figures)])
    means = [f"{statistics.geometric_mean(column):.3f}" for column in zip(*medians, strict=True)]
    header = ["program", "bare s", *(each.name for each in contestants)]
    print_table(f"{title}: CPU time / bare", header, [*rows, ["geometric mean", "", *means]])


def run(rounds: int) -> None:
    _table("Short runs", _short(), rounds)


def run_longer(rounds: int) -> None:
    _table("Longer runs", _longer(), rounds // 2 + 1)


def run_allocating(rounds: int) -> None:
    _table("Programs that do little but allocate", _allocating(), rounds // 2 + 1)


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
