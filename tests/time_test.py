"""Leaks, peaks and trends, on programs whose history is known."""

import json
import os
import re
import signal
import sys
import time

import pytest
from harness import HELDMEM, MIB, RUNFILES, Report, heldmem, program, wait_until, wide

GROWTH = program("growth")
HOLDER = program("holder")


def diff(old, new):
    return json.loads(heldmem("diff", "--format=json", old, new).stdout)


def test_leak_ranks_first_and_nothing_else_raises_an_alarm(work):
    began = time.monotonic()
    started = [
        work.start(GROWTH, shape, HELDMEM_LIMIT="4G") for shape in ("leak", "append", "none")
    ]
    leaking, appending, sound = (process.ready() for process in started)
    # They grow by the clock. That must make up most of the run, however long they took to start.
    time.sleep(max(5, 2 * (time.monotonic() - began)))
    for process, culprit in [(leaking, "leak"), (appending, "append")]:
        report = Report(process.pid)
        [suspect] = report["suspects"]
        assert culprit in suspect["frames"]
        assert suspect["bytes_per_second"] == pytest.approx(20 * MIB, rel=0.25)
        assert report["verdict"]["kind"] == "leak"
        assert report["verdict"]["millis_to_limit"] > 60_000
    # Once the leak is three quarters of what make_block holds, the name has no caller.
    text = heldmem("report", leaking.pid).stdout
    assert re.search("Likely leak: make_block (< leak )?holds", text), text
    report = Report(sound.pid)
    assert (report["suspects"], report["verdict"]["kind"]) == ([], "steady")


def test_peak_outlasts_what_was_held(work, backend):
    process = work.start(GROWTH, "spike", backend=backend, HELDMEM_SAMPLE="all").ready()
    peak = Report(process.pid, "--view=peak")
    assert [peak.total(name) for name in ("spike", "table", "leak")] == [100 * MIB, 8 * MIB, 0]
    assert Report(process.pid).total("spike") == 0


def test_churn_is_thinned_without_hiding_a_leak_or_biasing_totals(work):
    # Thinning follows the clock, so a seed does not fix the samples. One honest set of five runs
    # in 44 has two misses, and further runs then decide.
    covered = runs = 0
    while runs < 5 or covered < 0.8 * runs:
        runs += 1
        assert runs <= 40, f"{covered} of 40 intervals hold the truth"
        process = work.start(GROWTH, "churn", HELDMEM_SEED=runs).ready()
        held = Report(process.pid)
        assert held["sampling"]["thinned_samples"] > 0
        [stack] = held.under("leak")
        covered += stack["low"] <= process.truth["leak"][0] <= stack["high"]
        assert stack["high"] - stack["low"] < 0.5 * stack["bytes"]
        assert held["peak"]["bytes"] < 1.1 * stack["bytes"] + 4 * MIB
        [stack] = Report(process.pid, "--view=allocated").under("churn")
        assert stack["bytes"] == pytest.approx(process.truth["churn"][0], rel=0.05)
        process.finish()


@pytest.mark.parametrize("backend", ["glibc", wide("jemalloc"), wide("mimalloc")])
def test_burst_after_churn_is_counted_as_without_it(work, backend):
    # Without any churn, one run errs by 14%. The block that ends the churn is still thinned.
    good = 0
    for seed in range(7):
        process = work.start(GROWTH, "burst", backend=backend, HELDMEM_SEED=seed).ready()
        report = Report(process.pid)
        figures = (report.total("burst"), report["peak"]["bytes"])
        good += figures == pytest.approx((20 * MIB, 20 * MIB), rel=0.5)
        process.finish()
    assert good >= 5


def test_chosen_interval_is_never_thinned(work):
    process = work.start(GROWTH, "churn", HELDMEM_SAMPLE="512K").ready()
    assert Report(process.pid)["sampling"]["thinned_samples"] == 0


def test_folder_shows_the_trend_of_one_process_among_others(work):
    work.run(HOLDER, HELDMEM_AT_EXIT=1)
    process = work.start(GROWTH, "leak", HELDMEM_EVERY="300ms").ready()
    work.await_snapshots(15, "growth-*")
    process.kill()
    process.wait()
    work.run("sh", "-c", "exec true", HELDMEM_AT_EXIT=1)
    series = work.snapshots("growth-*")
    series[3].write_bytes(b"damaged")

    result = heldmem("report", work.snapshot_folder)
    assert f"skipping {series[3]}" in result.stderr
    assert "Trend over the last" in result.stdout
    report = Report(work.snapshot_folder)
    assert report["process"]["pid"] == process.pid
    assert len(report["trend"]["snapshots"]) == len(series) - 1
    assert {run["program"] for run in report["other_runs"]} == {"holder", "true"}
    assert "leak" in report["suspects"][0]["frames"]
    # The files of one process are a series, however they are named.
    assert Report(*series[4:])["held"] == report["held"]

    changes = diff(series[-11], series[-1])
    assert changes["same_process"]
    assert "leak" in changes["stacks"][0]["frames"]
    assert not any("table" in stack["frames"] for stack in changes["stacks"])
    assert changes["rss"]["parts"]["malloc_in_use"] > 10 * MIB


def test_diff_across_restarts_shows_only_real_changes(work):
    first, second, other = (
        work.signal(work.start(GROWTH, shape, HELDMEM_SEED=seed).ready())
        for seed, shape in enumerate(["spike", "spike", "churn"])
    )
    assert diff(first, second)["stacks"] == []
    grown = diff(first, other)["stacks"][0]
    assert "leak" in grown["frames"]
    assert grown["bytes"] == pytest.approx(56 * MIB, rel=0.3)
    assert "make_block < leak < " in heldmem("diff", first, other).stdout


def test_replicas_are_summed_and_the_odd_one_is_named(work):
    files = [
        work.signal(work.start(GROWTH, shape, HELDMEM_SEED=seed).ready())
        for seed, shape in enumerate(["spike", "spike", "churn", "spike"])
    ]
    total = sum(Report(file)["held"]["bytes"] for file in files)
    for report in Report(*files), Report(work.snapshot_folder, "--merge"):
        assert (report["held"]["bytes"], len(report["instances"])) == (total, 4)
        assert [outlier["path"] for outlier in report["outliers"]] == [str(files[2])]
    assert "One instance differs" in heldmem("report", *files).stdout
    assert "typo" in heldmem("report", *files, "typo", check=False).stderr


def test_thinning_out_keeps_the_first_the_peak_and_what_was_asked_for(work):
    script = """
print("ready", flush=True); input()
spike = b"x" * (100 << 20)
print("ready", flush=True); input()
del spike
print("ready", flush=True); input()
"""
    settings = {"HELDMEM_EVERY": "20ms", "HELDMEM_KEEP": "1K"}
    process = work.start(sys.executable, "-c", script, **settings).ready()
    work.await_snapshots(5)
    process.send_signal(signal.SIGUSR2)
    wait_until(lambda: work.snapshots("*-signal"), "the signal's snapshot")
    process.tell().ready()
    work.await_snapshots(5)
    process.tell().ready()
    last = work.snapshots("*-periodic")[-1].name
    foreign = work.snapshot_folder / last.replace("-periodic", "0-limit")
    foreign.write_text("not ours")
    work.await_snapshots(10, "*-periodic")
    assert process.tell().finish() == ""
    kept = work.snapshots("*-periodic")
    assert len(kept) <= 4
    assert "-0001-" in work.snapshots()[0].name
    assert max(Report(file)["held"]["bytes"] for file in kept) > 100 * MIB
    assert work.snapshots("*-signal")
    assert foreign.exists()


def test_run_reports_from_the_last_snapshot_after_a_kill(work):
    runner = work.start(HELDMEM, "run", "--every=100ms", GROWTH, "leak", LD_PRELOAD=None)
    runner.ready()
    work.await_snapshots(2)
    os.kill(Report(work.snapshots()[0])["process"]["pid"], signal.SIGKILL)
    errors = runner.communicate()[1]
    assert "killed by signal 9" in errors
    assert "make_block" in errors


def test_every_released_format_still_opens():
    fixtures = list((RUNFILES / "tests/formats").glob("*.pb.gz"))
    assert fixtures
    for fixture in fixtures:
        report = Report(fixture)
        assert report.total("leak") == 16 * MIB
        assert sum(report["rss"]["parts"].values()) == report["rss"]["total"]
        assert report["arenas"]
