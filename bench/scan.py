"""What a scan for lost blocks takes, and `heldmem check` beside its peers."""

import json
import math
import statistics
import subprocess
import sys
import time
from pathlib import Path

from contestants import HELDMEM, OURS, RUNFILES, SYSTEM, is_there
from measure import Command, print_table
from programs import CXX, PYTHON, SQL


def _scan_heaps(rounds: int) -> None:
    rows = []
    for contestant, gibibytes in [*((each, 1) for each in OURS), (OURS[0], 10)]:
        process = contestant.profiled.start(
            [RUNFILES / "tests/scan/hosts", "fill", gibibytes << 10]
        )
        assert process.stdout
        process.stdout.readline()
        command = [str(HELDMEM), "report", "--view=lost", "--format=json", str(process.pid)]
        scans = [json.loads(subprocess.check_output(command))["scan"] for _ in range(rounds)]
        process.communicate()
        if any(scan["outcome"] != "proved" for scan in scans):
            raise RuntimeError(scans[0]["text"])
        pause = statistics.median(scan["pause_nanos"] for scan in scans) / 1e6
        seconds = statistics.median(scan["millis"] for scan in scans) / 1e3
        rows.append([contestant.bare.name, str(gibibytes), f"{pause:.0f}", f"{seconds:.1f}"])
    print_table(
        "A scan, of blocks of 256 bytes", ["allocator", "GiB", "pause, ms", "scan, s"], rows
    )


def _seconds(command: Command, rounds: int) -> float:
    times = []
    for _ in range(rounds):
        start = time.monotonic()
        if subprocess.run(list(map(str, command)), capture_output=True, check=False).returncode < 0:
            return math.nan
        times.append(time.monotonic() - start)
    return statistics.median(times)


def _check_programs(rounds: int) -> None:
    Path("unit.cc").write_text(CXX)
    works: dict[str, Command] = {
        "`g++`": ["g++", "-O2", "-c", "unit.cc", "-o", "/dev/null"],
        "Python": [sys.executable, "-c", PYTHON],
        "SQLite": ["sqlite3", ":memory:", SQL],
    }
    tools: dict[str, Command] = {
        "`check`": [HELDMEM, "check", "--dir=snapshots", "--"],
        "`check --max-lost 100M`": [HELDMEM, "check", "--dir=snapshots", "--max-lost=100M", "--"],
    }
    if is_there(sanitizer := SYSTEM / "liblsan.so.0", "liblsan0"):
        tools["LeakSanitizer"] = ["env", f"LD_PRELOAD={sanitizer}"]
        tools["LeakSanitizer, whole stacks"] = [
            *tools["LeakSanitizer"],
            "LSAN_OPTIONS=fast_unwind_on_malloc=0",
        ]
    if is_there("valgrind", "valgrind"):
        tools["Valgrind"] = ["valgrind", "--leak-check=full", "--trace-children=yes"]
    rows = []
    for name, work in works.items():
        bare = _seconds(work, rounds)
        ratios = [
            _seconds([*tool, *work], 1 if peer == "Valgrind" else rounds) / bare
            for peer, tool in tools.items()
        ]
        rows.append(
            [
                name,
                f"{bare:.2f}",
                *("crashed" if math.isnan(ratio) else f"{ratio:.1f}" for ratio in ratios),
            ]
        )
    print_table("A leak check: time / bare", ["program", "bare s", *tools], rows)


def run(rounds: int) -> None:
    _scan_heaps(min(rounds, 3))
    _check_programs(min(rounds, 5))
