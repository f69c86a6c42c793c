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
    for _ in range(SECONDS):
        time.sleep(1)
        snapshot = work.signal(process)
        report = Report(snapshot)
        snapshot.unlink()
        assert report.total("leak") == 16 * MIB
        tables.append(report["sampling"]["table_bytes"])
        mappings.append(len(Path(f"/proc/{process.pid}/maps").read_text().splitlines()))
    for name, series in {"table bytes": tables, "mappings": mappings}.items():
        print(f"{name} at each tenth: {series[:: max(1, SECONDS // 10)]}")
    settled = slice(SECONDS // 4, SECONDS // 2)
    assert max(tables[SECONDS // 2 :]) <= 1.25 * max(tables[settled]) <= 16 * MIB
    assert max(mappings[SECONDS // 2 :]) <= max(mappings[settled]) + 20
    assert process.finish() == ""
