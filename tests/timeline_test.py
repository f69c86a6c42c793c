"""The timeline of exact totals, and the holdings that have no scene in the corpus."""

import re
import resource
import time
from pathlib import Path

import pytest
from harness import MIB, Report, on_both_builds, program, require, wait_until

RESOURCES = program("resources")

pytestmark = on_both_builds


def switches(process):
    return [
        re.findall(r"ctxt_switches:\s+(\d+)", (task / "status").read_text())
        for task in process.threads()
    ]


def test_the_last_point_is_what_the_kernel_says(work):
    process = work.start(RESOURCES, "known").ready()
    before = len(Path(f"/proc/{process.pid}/maps").read_text().splitlines())
    descriptors = len(list(Path(f"/proc/{process.pid}/fd").iterdir()))
    report = Report(work.signal(process))
    times = [point["uptime_millis"] for point in report["timeline"]]
    assert len(times) >= 2 and times == sorted(set(times))
    last = report["timeline"][-1]
    assert (last["threads"], last["descriptors"]) == (4, descriptors)
    assert last["shared_files"] == 7 * MIB
    # The writer has a few mappings of its own.
    assert before <= last["mappings"] <= before + 12
    assert last["resident"] == pytest.approx(report["rss"]["total"], abs=2 * MIB)


def test_a_blocked_process_never_wakes(work):
    process = work.start(RESOURCES, "known").ready()
    process.await_threads(4)
    stat = Path(f"/proc/{process.pid}/stat")
    wait_until(stat.read_text, "it to block", lambda text: ") S " in text)
    before = switches(process)
    time.sleep(1)
    assert switches(process) == before


def test_limit_off_leaves_only_the_points_of_snapshots(work):
    process = work.start(RESOURCES, "known", HELDMEM_LIMIT="off").ready()
    assert [len(Report(work.signal(process))["timeline"]) for _ in range(2)] == [1, 2]


def test_a_child_has_a_timeline_of_its_own(work):
    process = work.start(RESOURCES, "forked").ready()
    [child] = process.truth["child"]
    report = Report(child)
    assert report["timeline"][-1]["uptime_millis"] <= report["process"]["uptime_millis"]
    assert {point["threads"] for point in report["timeline"]} == {1}


@pytest.mark.parametrize(
    ("scene", "cause"), [("vforked", "zombies"), ("duplicated", "shared_memory")]
)
def test_what_piles_up_unseen_is_found_with_no_name(work, scene, cause):
    verdict = Report(work.signal(work.start(RESOURCES, scene).ready()))["verdict"]
    assert (verdict["kind"], verdict["cause"], verdict["name"]) == ("leak", cause, None)


@pytest.mark.parametrize(("scene", "name"), [("stash", "stash"), ("stash_and_move", None)])
def test_thousands_of_files_all_count_in_a_snapshot_at_the_limit(work, scene, name):
    require(resource.getrlimit(resource.RLIMIT_NOFILE)[1] >= 9000, "9,000 descriptors")
    process = work.start(RESOURCES, scene, HELDMEM_LIMIT="256M").ready()
    report = Report(wait_until(lambda: work.snapshots("*-limit"), "the limit")[0])
    [finding] = [each for each in report["findings"] if each["cause"] == "shared_memory"]
    assert finding["bytes"] == pytest.approx(8000 * 8192, rel=0.05)
    assert ("holds about" in finding["text"]) == (report["accuracy"]["shared_files"] == "estimated")
    assert finding["name"] == name
    assert process.finish() == ""


def test_growth_with_no_call_at_all_is_not_steady(work):
    process = work.start(RESOURCES, "silent").ready()
    verdict = Report(work.signal(process))["verdict"]
    assert (verdict["kind"], verdict["cause"]) == ("unknown", "too_early")
    assert "of mappings came while the process made no call" in verdict["text"]
