"""Every resident byte is accounted for, on programs whose use of memory is known."""

import json
import os
import re
from pathlib import Path

import pytest
from harness import (
    GIB,
    MIB,
    Report,
    heldmem,
    program,
    require,
    require_root,
    under_loader,
    wait_until,
    wide,
)
from ledger_truth import check_ledger

MEMORY = program("memory")
# So that jemalloc's and mimalloc's idle pages stay, however long a test takes.
NO_DECAY = {"MALLOC_CONF": "dirty_decay_ms:-1", "MIMALLOC_PURGE_DELAY": 600_000}


def start(work, *arguments, **keywords):
    return work.start(MEMORY, *arguments, **NO_DECAY | keywords).ready()


def judged(process, kind):
    """A report with that verdict. Until growth is seen to have ended, it may pass for a leak."""
    return wait_until(
        lambda: Report(process.pid), f"the verdict {kind}", lambda r: r["verdict"]["kind"] == kind
    )


def ledger(process, verdict=None):
    def read():
        report = judged(process, verdict) if verdict else Report(process.pid)
        return report, process.resident()

    # Between the two readings, the kernel may drop pages of files.
    report, _ = wait_until(
        read, "the kernel's total", lambda both: abs(both[0]["rss"]["total"] - both[1]) <= 2 * MIB
    )
    total, parts = report["rss"]["total"], report["rss"]["parts"]
    assert sum(parts.values()) == total
    assert parts["unexplained"] < 0.01 * total
    assert parts["profiler"] < 3 * MIB
    return report, parts


def trim(process):
    return json.loads(heldmem("trim", "--format=json", process.pid).stdout)["returned"]


def near(value, slack=0):
    return pytest.approx(value, rel=0.05, abs=slack)


@pytest.mark.parametrize(
    ("use", "size", "burst", "live"),
    [("arenas", 0, 256, 1), ("main-arena", 16384, 128, 2), ("main-arena", 64, 160, 0)],
)
def test_retention_and_trim(work, backend, use, size, burst, live):
    # The kernel may gather small pages into huge ones at any time, which undoes some of a trim.
    process = start(work, use, size, backend=backend, HELDMEM_SAMPLE="32K", MIMALLOC_ALLOW_THP=0)
    report, parts = ledger(process, "retention")
    assert parts["malloc_in_use"] == near(live * MIB, slack=(1 if backend == "glibc" else 5) * MIB)
    returned = trim(process)
    if backend == "glibc":
        assert parts["malloc_free"] == near((burst - live) * MIB)
    assert returned == pytest.approx(report["reclaimable"], rel=0.1)
    # In mimalloc a survivor pins its whole page, and threads reuse what others have freed.
    least = 100 if backend != "mimalloc" else 20 if use == "arenas" else 50
    assert returned > least * MIB
    # What was trimmed is free, but no longer resident.
    assert ledger(process)[1]["malloc_free"] == near(parts["malloc_free"] - returned, slack=2 * MIB)


@pytest.mark.parametrize(
    ("arguments", "options", "least", "most"),
    [
        (("grow-then-reuse", MIB), {}, 0, 40),
        (("pinned", 256), {}, 0, 0),
        (("main-arena", 64), {"MIMALLOC_ARENA_RESERVE": "32M"}, 100, 128),
        (("main-arena", 64), {"MIMALLOC_PURGE_DELAY": -1}, 0, 0),
    ],
)
def test_mimalloc_predicts_only_what_awaits_a_purge(work, arguments, options, least, most):
    process = start(work, *arguments, backend="mimalloc", **options)
    report, parts = ledger(process)
    [arena] = report["arenas"]
    assert arena["resident"] == parts["malloc_in_use"] + parts["malloc_free"]
    assert least * MIB <= report["reclaimable"] <= most * MIB
    assert trim(process) == pytest.approx(report["reclaimable"], abs=MIB)


@pytest.mark.parametrize(
    ("allocator", "options"),
    [("system-mimalloc", {}), ("mimalloc", {"MIMALLOC_PURGE_DECOMMITS": 0})],
)
def test_no_prediction_where_mimalloc_does_not_tell(work, allocator, options):
    report = Report(start(work, "main-arena", backend=allocator, **options).pid)
    assert (report["reclaimable"], report["accuracy"]["reclaimable"]) == (None, "unavailable")


@pytest.mark.parametrize(("use", "helps"), [("main-arena", True), ("pinned", False)])
def test_purging_is_advised_only_where_it_helps(work, use, helps):
    verdict = judged(start(work, use, 256, backend="mimalloc"), "retention")["verdict"]
    assert ("MIMALLOC_PURGE_DELAY=0" in verdict["next_step"]) == helps


def test_glibc_arenas(work):
    report = Report(start(work, "arenas", MALLOC_ARENA_MAX=16).pid)
    assert [arena["id"] for arena in report["arenas"]] == list(range(9))
    for arena in report["arenas"][1:]:
        assert arena["in_use"] == near(8 * 16384, slack=8192)
        assert (arena["free"], arena["resident"]) == (near(32 * MIB), near(32 * MIB))
    assert len(Report(start(work, "arenas", MALLOC_ARENA_MAX=2).pid)["arenas"]) == 2


@pytest.mark.parametrize("version", ["2.17", "2.28", "2.39"])
def test_other_glibc_layouts(work, version):
    process = work.start(*under_loader(version), MEMORY, "main-arena", 64).ready()
    assert ledger(process)[1]["malloc_free"] == near(160 * MIB)
    process = work.start(*under_loader(version), MEMORY, "arenas", MALLOC_ARENA_MAX=3).ready()
    report = Report(process.pid)
    assert len(report["arenas"]) == 3
    assert "arena_max" in json.dumps(report["allocator"])


@pytest.mark.parametrize("allocator", ["glibc", "jemalloc", "system-jemalloc"])
def test_reading_creates_no_arena(work, allocator):
    process = start(work, "steady", backend=allocator)
    for _ in range(2):
        [arena] = Report(process.pid)["arenas"]
        assert arena["in_use"] == near(200 * MIB)


@pytest.mark.parametrize("size", [1024, wide(16384), 2 * MIB])
def test_steady(work, backend, size):
    process = start(work, "steady", size, backend=backend, HELDMEM_SAMPLE="32K")
    _, parts = ledger(process, "steady")
    assert parts["malloc_in_use"] == near(200 * MIB)


def test_untouched_block_is_held_but_not_resident(work, backend):
    report, parts = ledger(start(work, "untouched", backend=backend, HELDMEM_SAMPLE="16K"))
    assert report.total("untouched") == GIB
    assert parts["malloc_in_use"] == near(64 * MIB)


def test_thread_stacks(work, backend):
    _, parts = ledger(start(work, "threads", backend=backend), "outside_malloc")
    # Each also has its control block and a page of other frames.
    assert parts["stacks"] == near(1000 * 72 * 1024)


@pytest.mark.parametrize("glibc", [None, "2.17", "2.39"])
@pytest.mark.parametrize("use", ["merged-stacks", "split-blocks", "blocked-break"])
def test_regions_that_are_merged_or_split(work, use, glibc):
    loader = under_loader(glibc) if glibc else []
    check_ledger(Report(work.start(*loader, MEMORY, use).ready().pid), use)


def test_the_small_heaps_of_the_hugetlb_tunable(work):
    process = start(work, "arenas", GLIBC_TUNABLES="glibc.malloc.hugetlb=2")
    check_ledger(Report(process.pid), "arenas")


@pytest.mark.parametrize("more", [[], ["large"]])
def test_the_untouched_part_of_huge_pages(work, more):
    process = start(work, "huge-pages", *more)
    require(process.resident("AnonHugePages") >= 128 * MIB, "transparent huge pages")
    rss = ledger(process)[0]["rss"]
    if more and [int(number) for number in re.findall(r"\d+", os.uname().release)] < [6, 7]:
        pytest.skip("a large process's huge pages are known from Linux 6.7")
    assert rss["huge_pages"] == near(process.resident("AnonHugePages"))
    if rss["huge_pages"] < 256 * MIB:  # Else the kernel gives them unasked, and few are drawn.
        assert rss["huge_page_waste"] == near(48 * MIB, slack=4 * MIB)


def test_mappings(work, backend):
    process = start(work, "mappings", backend=backend)
    report, parts = ledger(process, "outside_malloc")
    assert (parts["mappings"], parts["malloc_in_use"]) == (
        near(245 * MIB),
        near(16 * MIB, slack=3 * MIB),
    )
    assert "map_leak" in report["verdict"]["text"]
    mapped = Report(process.pid, "--view=mapped")
    expected = {name: numbers[0] for name, numbers in process.truth.items() if numbers}
    assert {name: mapped.total(name) for name in expected} == expected
    assert sum(stack["bytes"] for stack in mapped["stacks"]) == sum(expected.values())


def test_pages_shared_with_a_child_stay_shared(work):
    process = start(work, "shared")
    _, parts = ledger(process)
    assert (parts["mappings"], parts["malloc_free"]) == (near(16 * MIB), near(8 * MIB))
    assert process.resident("Shared_Dirty") >= 32 * MIB


def test_a_seccomp_profile_that_refuses_process_vm_calls(work):
    _, parts = ledger(start(work, "confined"))
    assert (parts["malloc_in_use"], parts["malloc_free"]) == (near(64 * MIB), near(32 * MIB))
    assert parts["stacks"] == near(100 * 72 * 1024)
    assert parts["mappings"] < MIB


@pytest.mark.parametrize(
    ("arguments", "glibc", "free", "reclaimable"),
    [
        (("shattered", 2), None, 64, 0),
        (("shattered", 2**16), None, 128, 127),
        (("shattered-bins",), None, 64, 0),
        # Its fast bins leave no mark on a chunk, so the samples must tell.
        (("shattered", 2), "2.28", 64, None),
    ],
)
def test_millions_of_free_chunks(work, arguments, glibc, free, reclaimable):
    loader = under_loader(glibc) if glibc else []
    process = work.start(*loader, MEMORY, *arguments, HELDMEM_SAMPLE="8K").ready()
    snapshot = heldmem("snapshot", process.pid).stdout.strip()
    report = Report(snapshot, "--view=pinned")
    assert report["allocator"]["stall_nanos"] == 0
    assert report["rss"]["parts"]["malloc_free"] == near(free * MIB)
    assert sum(arena["free"] for arena in report["arenas"]) == near(free * MIB)
    assert report["accuracy"]["malloc_split"] == report["accuracy"]["arenas"] == "estimated"
    assert "~ is an estimate" in heldmem("report", "--arenas", snapshot).stdout
    if reclaimable is None:
        assert report["reclaimable"] is None
    else:
        assert report["reclaimable"] == near(reclaimable * MIB, slack=MIB)
    if not reclaimable:
        assert report.total("shattered") > 0.7 * free * MIB


def test_a_process_that_waits_for_its_snapshot_is_spared_the_long_walks(work):
    process = work.start(MEMORY, "shattered", 2, "raise", HELDMEM_SAMPLE="8K").ready()
    report = Report(work.snapshots()[0])
    assert report["rss"]["parts"]["malloc_free"] == near(64 * MIB)
    assert (report["accuracy"]["malloc_split"], report["reclaimable"]) == ("estimated", None)
    assert Report(work.signal(process))["reclaimable"] is not None


@pytest.mark.parametrize("use", ["churn", "churn-on-thread"])
def test_a_heap_that_changes_while_it_is_read(work, use):
    process = start(work, use)
    for _ in range(5):
        parts = Report(process.pid)["rss"]["parts"]
        assert (parts["malloc_in_use"], parts["malloc_free"]) == (near(32 * MIB), near(32 * MIB))


@pytest.mark.parametrize(("threads", "arenas"), [(100, 101), (400, 0)])
def test_jemalloc_is_not_asked_about_too_many_arenas(work, threads, arenas):
    process = start(work, "arena-each", threads, backend="jemalloc", MALLOC_CONF="narenas:1000")
    report = Report(process.pid)
    assert len(report["arenas"] or []) == arenas
    assert report["accuracy"]["arenas"] == ("exact" if arenas else "unavailable")


def kernel_count(process, file, key):
    return int(re.search(rf"{key}:\s+(\d+)", Path(f"/proc/{process.pid}/{file}").read_text())[1])


def frugal_report(work, *arguments, **keywords):
    """A report that neither reads through the empty addresses nor gives them page tables."""
    if "undumpable" in arguments[-1]:
        require_root()
    process = start(work, *arguments, **keywords)
    reads, tables = kernel_count(process, "io", "syscr"), kernel_count(process, "status", "VmPTE")
    report = Report(process.pid, "--view=mapped")
    # A read covers 2 MiB, so 16 TiB would take 8 million.
    assert kernel_count(process, "io", "syscr") - reads < 250_000
    assert kernel_count(process, "status", "VmPTE") - tables < 1024
    assert report["rss"]["total"] == near(process.resident(), slack=2 * MIB)
    return report


CONFINEMENTS = ["free", "filtered", "undumpable", "undumpable-filtered"]


@pytest.mark.parametrize("confinement", CONFINEMENTS)
@pytest.mark.parametrize("call", ["raw", "mmap"])
@pytest.mark.parametrize("shape", ["ends", "middle", "scattered"])
def test_huge_reservation(work, shape, call, confinement):
    report = frugal_report(work, "reserve", shape, call, confinement)
    parts = report["rss"]["parts"]
    assert parts["malloc_in_use"] + parts["malloc_free"] == near(8 * MIB)
    assert parts["mappings"] == near(4 * MIB, slack=MIB)
    if call == "mmap":
        assert report.total("reserves") == near(4 * MIB, slack=MIB)


@pytest.mark.parametrize("confinement", ["free", "undumpable-filtered"])
def test_huge_untouched_blocks(work, backend, confinement):
    report = frugal_report(work, "huge-blocks", confinement, backend=backend)
    assert report["held"]["bytes"] == near(200 * GIB)
    assert report["rss"]["parts"]["mappings"] < MIB


@pytest.mark.parametrize("confinement", CONFINEMENTS[:3])
def test_a_process_too_large_for_smaps(work, confinement):
    report = frugal_report(work, "large", confinement)
    assert report.total("map_large") == pytest.approx(1100 * MIB, rel=0.01)
    assert report["rss"]["parts"]["malloc_in_use"] == near(8 * MIB)
    assert report["accuracy"]["rss_parts"] == "exact"


def share(report, function):
    return report.total(function) / sum(stack["bytes"] for stack in report["stacks"])


@pytest.mark.parametrize("size", [256, 32768])
def test_scattered_site_gets_the_blame_for_pinning(work, backend, size):
    report = Report(start(work, "pinned", size, backend=backend).pid, "--view=pinned")
    assert share(report, "scattered") >= 0.85
    assert report.total("scattered") > 80 * MIB


@pytest.mark.parametrize("size", [256, wide(32768), MIB])
@pytest.mark.parametrize(
    ("use", "grower"), [("grow-beside-churn", "keeps"), ("grow-then-reuse", "scattered")]
)
def test_site_that_extends_the_heap_gets_the_growth(work, backend, size, use, grower):
    # glibc would give blocks this large straight back, and then both sites do take memory.
    # So would they if jemalloc declined to split a large hole for a small block.
    reuse = {
        "MALLOC_MMAP_THRESHOLD_": 4 * MIB,
        "MALLOC_CONF": "dirty_decay_ms:-1,lg_extent_max_active_fit:64",
    }
    process = start(work, use, size, backend=backend, **reuse)
    report = Report(process.pid, "--view=growth")
    assert share(report, grower) >= 0.85
    parts = report["rss"]["parts"]
    taken = parts["malloc_in_use"] + parts["malloc_free"]
    assert report["growth"]["bytes"] == pytest.approx(taken, rel=0.15)


def test_page_cache_in_a_cgroup(work, cgroups):
    kind = work.run("stat", "-f", "-c%T", ".", LD_PRELOAD=None).stdout
    require(kind != "tmpfs\n", "/tmp on a disk")
    _, cgroup = cgroups
    cgroup.limit(256 * MIB)
    process = start(work, "files", options={"preexec_fn": cgroup.enter})
    # The figure is low if the kernel has dropped some of the file, or has yet to count it.
    report = wait_until(
        lambda: Report(process.tell().ready().pid),
        "150 MiB of page cache",
        lambda report: report["cgroup"]["page_cache"] == near(150 * MIB),
    )
    assert report["cgroup"]["limit"] == 256 * MIB
    assert report["verdict"]["kind"] == "page_cache"
