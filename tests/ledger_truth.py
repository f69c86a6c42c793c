"""What the ledger must say of the uses of programs/memory.c, on any glibc."""

import pytest
from harness import KIB, MIB

# MiB of malloc's, in use or free, and threads with 64 KiB of stack in use.
TRUTH = {
    "arenas": (256, 0),
    "blocked-break": (64, 0),
    "main-arena": (128, 0),
    "merged-stacks": (20, 200),
    "split-blocks": (200, 0),
    "steady": (200, 0),
    "threads": (0, 1000),
}


def check_ledger(report, use, page=4 * KIB, overhead=0.03):
    mib, threads = TRUTH[use]
    rss = report["rss"]
    parts = rss["parts"]
    # Huge pages add their waste to any part.
    slack = 2 * MIB + rss["huge_page_waste"]
    malloc = parts["malloc_in_use"] + parts["malloc_free"]
    assert malloc == pytest.approx(mib * MIB, rel=overhead, abs=slack), rss
    # Beside that, each has the pages that its first 8 KiB take.
    stack = 64 * KIB + max(8 * KIB, page)
    assert parts["stacks"] == pytest.approx(threads * stack, rel=0.1, abs=slack), rss
    assert parts["mappings"] + parts["unexplained"] < slack, rss
    if threads:
        assert rss["stack_count"] == threads + 1
