"""Each way for a JVM to run out of memory gets its own verdict, and its look-alike gets none."""

import json
import re
import subprocess

import pytest
from harness import MIB, PATIENCE, Report, heldmem, wait_until, wide
from java.jdks import java, on_every_collector, using

TICKS = 500
TOUCHED = ["-Xms256m", "-XX:+AlwaysPreTouch"]


def start(work, jdk, scene, *flags):
    """It ends, with a snapshot, as soon as the scene does: however busy the test is then."""
    command = java(jdk, *flags, "Scenes", scene, TICKS)
    return work.start(*command, options={"stdin": subprocess.DEVNULL}, HELDMEM_AT_EXIT=1)


def last_snapshot(work, process):
    assert process.finish() == ""
    return work.snapshots(f"java-{process.pid}-*-exit")[0]


def first_finding(work, process, kind, cause, name=None):
    report = Report(last_snapshot(work, process))
    verdict = report["verdict"]
    assert (verdict["kind"], verdict["cause"]) == (kind, cause), verdict["text"]
    assert name in (None, report["findings"][0]["name"])
    return " ".join(verdict[key] or "" for key in ["text", "next_step"])


@on_every_collector((8, "Parallel"), (25, "G1"))
def test_leaks_outside_the_heap(work, jdk, collector):
    threads, loaders, mapped, kept, dropped = (
        start(work, jdk, scene, *using(collector), *flags)
        for scene, *flags in [
            ["threads"],
            ["loaders"],
            ["mapped"],
            ["kept_buffers"],
            ["dropped_buffers", "-Xms256m", *["-XX:-ZProactive"] * (collector == "Z")],
        ]
    )
    words = first_finding(work, threads, "leak", "threads", "Scenes.startWorker")
    assert "pool-N-thread-N" in words
    words = first_finding(work, loaders, "leak", "metaspace", "Scenes.loadPlugin")
    assert re.search(r"\d classes .* in 1,50\d loaders", words), words
    assert "terms.index" in first_finding(work, mapped, "leak", "mappings", "Scenes.openIndex")
    assert "outlived collections" in first_finding(work, kept, "leak", "malloc", "Scenes.encode")
    words = first_finding(work, dropped, "retention", "awaiting_gc", "Scenes.encode")
    assert "GC.run" in words
    assert "-XX:MaxDirectMemorySize=" in words


@on_every_collector((11, "Serial"), (17, "Z"))
def test_a_heap_that_fills_and_two_that_do_not(work, jdk, collector):
    often = ["-Xmn48m"] * (collector in ["Serial", "Parallel", "G1"])
    often += ["-XX:ZCollectionInterval=1"] * (collector == "Z")
    filling, *healthy = (
        start(work, jdk, scene, *using(collector), *TOUCHED, *often)
        for scene in ["filling", "serving", "unloading"]
    )
    assert "heap dump" in first_finding(work, filling, "outside_malloc", "java_heap")
    for process in healthy:
        report = Report(last_snapshot(work, process))
        assert [each["text"] for each in report["findings"] if each["kind"] != "unknown"] == []
        assert 64 * MIB < report["rss"]["jvm"]["java_heap"] < 257 * MIB
        assert report["timeline"][-1]["resident"] == pytest.approx(report["rss"]["total"], rel=0.05)


def test_the_advised_bound_frees_dropped_buffers(work):
    words = first_finding(work, start(work, 21, "dropped_buffers"), "retention", "awaiting_gc")
    flag, bound = re.search(r"(-XX:MaxDirectMemorySize=(\d+)m)", words).groups()
    snapshot = last_snapshot(work, start(work, 21, "dropped_buffers", flag))
    assert Report(snapshot, "--view=peak").total("Scenes.encode") < 1.5 * int(bound) * MIB
    assert int(bound) * MIB < TICKS * 300_000 / 2


@pytest.mark.parametrize("jdk", [21, wide(17), wide(25)])
def test_a_compilation_that_runs_away(work, jdk):
    flags = ["-XX:-TieredCompilation", "-XX:MaxInlineLevel=30", "-XX:MaxRecursiveInlineLevel=30"]
    flags += ["-XX:MaxNodeLimit=4000000", "-XX:NodeLimitFudgeFactor=100000", "-XX:-ClipInlining"]
    flags += ["-XX:LiveNodeCountInliningCutoff=2000000", "-XX:CompileCommand=quiet"]
    flags += ["-XX:CompileCommand=inline,Scenes::branch"]
    process = work.start(*java(jdk, *flags, "Scenes", "compiling", 10)).ready()
    report = wait_until(
        lambda: Report(process.pid),
        "the compiler to grow",
        lambda report: report["jvm"]["own"]["compiler"]["bytes"] > 70 * MIB,
    )
    assert report["verdict"]["cause"] == "jvm_compiler"


@pytest.mark.parametrize("jdk", [17, wide(8), wide(11), wide(21), wide(25)])
def test_a_full_code_cache(work, jdk):
    size = 6 if jdk > 8 else 3
    flags = ["-Xcomp", "-XX:TieredStopAtLevel=3", f"-XX:ReservedCodeCacheSize={size}m"]
    flags += ["-XX:-UseCodeCacheFlushing", "-XX:-PrintWarnings", *["-Xlog:disable"] * (jdk > 8)]
    process = start(work, jdk, "counted", *flags)
    # The JVM may throw for lack of room for an adapter, with or without heldmem.
    assert process.wait(PATIENCE) in (0, 1)
    findings = Report(work.snapshots("*-exit")[0])["findings"]
    [finding] = [each for each in findings if each["cause"] == "code_cache"]
    assert f"-XX:ReservedCodeCacheSize={2 * size}m" in finding["next_step"]


def test_the_parts_are_in_the_timeline_the_trend_and_a_diff(work):
    process = start(work, 21, "loaders")
    wait_until(lambda: process.resident() > 50 * MIB, "the JVM to start")
    old, new = work.signal(process), last_snapshot(work, process)
    report = Report(work.snapshot_folder)
    loaders = [point["jvm"]["loaders"] for point in report["timeline"] if point["jvm"]]
    assert len(set(loaders)) > 5
    before, after = (each["rss"]["jvm"]["metaspace"] for each in report["trend"]["snapshots"])
    assert after > before + 16 * MIB
    assert "JVM: metaspace" in heldmem("report", work.snapshot_folder).stdout.partition("Trend")[2]
    assert "JVM: metaspace" in heldmem("diff", old, new).stdout
    changes = json.loads(heldmem("diff", "--format=json", old, new).stdout)["rss"]
    assert changes["jvm"]["metaspace"] == after - before <= changes["parts"]["mappings"]
