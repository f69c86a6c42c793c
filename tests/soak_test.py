"""Ten minutes of churn with a snapshot each second. Not part of //... ; see docs/safety.md."""

import os
import time
from pathlib import Path

from harness import MIB, Report, program

SECONDS = int(os.environ.get("SOAK_SECONDS", "600"))


def test_own_memory_stays_flat(work):
    activities = "load,threads,throw,paths"
    process = work.start(program("turmoil"), activities, program("liballocating.so")).ready()
    tables, mappings = [], []
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        time.sleep(1)
        snapshot = work.signal(process)
        report = Report(snapshot)
        snapshot.unlink()
        assert report.total("leak") == 16 * MIB
        tables.append(report["sampling"]["table_bytes"])
        mappings.append(len(Path(f"/proc/{process.pid}/maps").read_text().splitlines()))
    count = len(tables)
    for name, series in {"table bytes": tables, "mappings": mappings}.items():
        print(f"{name} at each tenth of {count} snapshots: {series[:: max(1, count // 10)]}")
    settled, late = slice(count // 4, count // 2), slice(count // 2, None)
    assert max(tables[late]) <= 1.25 * max(tables[settled]) <= 16 * MIB
    assert max(mappings[late]) <= max(mappings[settled]) + 20
    assert process.finish() == ""
