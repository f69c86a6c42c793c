"""Snapshots near a cgroup's limit, and what the watch for it leaves undisturbed."""

import os
import signal
import subprocess
import time

import pytest
from container.runc import GROWER
from harness import MIB, NOBODY, PATIENCE, Report, heldmem, on_both_builds, require, wait_until

pytestmark = on_both_builds

LIMIT = 128 * MIB
# More than fits, and untouched: this is what gives a single-threaded program the watch's thread.
WATCHED = "reserve=500"
# Nothing makes a program that only touches memory wait for a snapshot, so it stops past 80%.
TOUCH_UNTIL_KILLED = ["touch=108", "ready", "touch=200"]
IDLE_THREAD = f"idle_thread={10 * PATIENCE * 1000}"


@pytest.fixture
def cgroup(cgroups):
    cgroups[1].limit(LIMIT)
    return cgroups[1]


def start(work, cgroup, *steps, **keywords):
    return work.start(GROWER, *steps, options={"preexec_fn": cgroup.enter}, **keywords)


def last_before_kill(work, process, *options):
    assert process.wait(PATIENCE) in (-signal.SIGKILL, 128 + signal.SIGKILL), process.stderr.read()
    assert work.snapshots() == work.snapshots("*-limit") != []
    return Report(work.snapshots()[-1], *options)


def await_limit_snapshot(work):
    wait_until(lambda: work.snapshots("*-limit"), "a snapshot")


def last_while_touching(work, process):
    """For a process whose next steps are TOUCH_UNTIL_KILLED."""
    process.ready()
    await_limit_snapshot(work)
    return last_before_kill(work, process.tell())


def test_a_burst_is_seen_over_each_allocator(work, cgroup, backend):
    report = last_before_kill(work, start(work, cgroup, "leak=500", backend=backend))
    assert report.total("leak") > 0.7 * LIMIT


def test_a_runaway_that_outruns_the_survey_is_still_named(work, cgroup):
    cgroup.limit(3 * LIMIT)
    report = last_before_kill(work, start(work, cgroup, "regions=40000", "gulp=800"))
    assert report.total("gulp") > 1.5 * LIMIT
    text = heldmem("report", work.snapshots()[-1]).stdout
    assert "gulp" in text
    assert "other processes" not in text
    assert "not this process's" not in text


def test_page_cache_triggers_nothing(work, cgroup):
    kind = subprocess.check_output(["stat", "-fc%T", work.folder], text=True)
    require(kind != "tmpfs\n", "/tmp on a disk")
    cgroup.limit(32 * MIB)
    process = start(work, cgroup, IDLE_THREAD, "leak=8", "cache=48", "idle=300", "ready")
    process.ready()
    # The peak, since the kernel may drop cached pages at any time.
    assert int((cgroup.folder / "memory.max_usage_in_bytes").read_text()) > 0.9 * 32 * MIB
    assert work.snapshots() == []


def test_lazily_freed_pages_do_not_use_up_the_levels(work, cgroup):
    process = start(work, cgroup, "free_lazily=90", "ready", "leak=30", "ready", "leak=500").ready()
    wait_until(
        lambda: cgroup.statistic("total_inactive_file") + 2 * MIB > process.resident("LazyFree"),
        "the kernel to count them",
    )
    process.tell().ready()
    assert work.snapshots() == []

    def errors():
        report, truth = Report(process.pid), process.resident("LazyFree")
        lazy = [report[part]["lazy_free"] - truth for part in ("rss", "cgroup")]
        return [*lazy, report["limit_used"] - 30 * MIB]

    # The kernel may take them back at any time.
    wait_until(errors, "the kernel's figures", lambda all: max(map(abs, all)) < 4 * MIB)
    assert last_before_kill(work, process.tell()).total("leak") > 0.7 * LIMIT


def test_lazily_freed_pages_count_once_they_are_written_again(work, cgroup):
    report = last_before_kill(work, start(work, cgroup, "free_lazily=90", "touch=90", "leak=500"))
    assert report["limit_used"] > 0.8 * LIMIT
    assert report["rss"]["lazy_free"] + report["cgroup"]["lazy_free"] < 2 * MIB


def test_a_namespace_with_the_hosts_mount(work, cgroup):
    process = start(work, cgroup, "unshare_cgroup", "leak=500")
    assert last_before_kill(work, process)["limit"] == LIMIT


def test_growth_by_mmap(work, cgroup):
    report = last_before_kill(work, start(work, cgroup, "map=500"), "--view=mapped")
    assert report.total("map") > 0.7 * LIMIT


def test_touching_one_huge_block(work, cgroup):
    report = last_while_touching(work, start(work, cgroup, "reserve=500", *TOUCH_UNTIL_KILLED))
    assert report.total("reserve") == 500 * MIB
    assert report["rss"]["parts"]["malloc_in_use"] > 0.7 * LIMIT


def test_touching_a_mapping_made_by_syscall(work, cgroup):
    process = start(work, cgroup, "reserve_by_syscall=500", *TOUCH_UNTIL_KILLED)
    assert last_while_touching(work, process)["rss"]["total"] > 0.7 * LIMIT


def test_a_leak_after_a_block_that_just_fits(work, cgroup):
    steps = ["reserve=120", "touch=120", "leak=500"]
    assert last_before_kill(work, start(work, cgroup, *steps)).total("reserve") == 120 * MIB


def test_filling_a_tmpfs(work, cgroup):
    process = start(work, cgroup, IDLE_THREAD, "tmpfs=108", "ready").ready()
    await_limit_snapshot(work)
    assert process.tell().finish() == ""


def test_filling_local_sockets(work, cgroup):
    verdict = last_before_kill(work, start(work, cgroup, "local_sockets=500"))["verdict"]
    assert verdict["cause"] == "sockets", verdict["text"]


def test_a_limit_on_a_parent(work, cgroups):
    outer, inner = cgroups
    outer.limit(LIMIT)
    inner.limit(8 * LIMIT)
    assert last_before_kill(work, start(work, inner, "leak=500")).total("leak") > 0.7 * LIMIT


@pytest.mark.parametrize("before", [-1, 8 * LIMIT])
def test_a_limit_lowered_while_running(work, cgroup, before):
    cgroup.limit(before)
    process = start(work, cgroup, "leak=40", "ready", "leak=500").ready()
    cgroup.limit(LIMIT)
    assert last_before_kill(work, process.tell()).total("leak") > 0.7 * LIMIT


def test_a_limit_raised_while_running(work, cgroup):
    process = start(work, cgroup, "leak=120", "ready", "leak=500").ready()
    await_limit_snapshot(work)
    cgroup.limit(2 * LIMIT)
    assert last_before_kill(work, process.tell()).total("leak") > 0.7 * 2 * LIMIT


def test_a_spike_that_passed_does_not_hide_the_leak(work, cgroup):
    process = start(work, cgroup, "spike=124", "release=124", "ready", "leak=500").ready()
    wait_until(lambda: cgroup.statistic("total_rss") < LIMIT / 4, "the kernel to count the fall")
    report = last_before_kill(work, process.tell())
    assert report.total("leak") > 0.7 * LIMIT
    assert not report.under("spike")


def test_hovering_writes_few_files(work, cgroup):
    began = time.monotonic()
    steps = [IDLE_THREAD, "leak=96", "hover=100"]
    assert start(work, cgroup, *steps).finish() == ""
    # It crosses 80% 200 times, and may reach 90%. A rung rests for ten seconds.
    assert 1 <= len(work.snapshots()) <= 2 * (1 + (time.monotonic() - began) // 10)


def test_a_small_process_in_a_full_cgroup_writes_nothing(work, cgroup):
    start(work, cgroup, "leak=110", "ready", HELDMEM_LIMIT="off").ready()
    wait_until(lambda: cgroup.statistic("total_rss") >= 110 * MIB, "the kernel to count it")
    assert start(work, cgroup, "leak=6").finish() == ""
    assert work.snapshots() == []


@pytest.mark.parametrize("steps", [["leak=100"], ["reserve=100", "touch=100", "leak=20"]])
def test_a_chosen_limit_needs_no_cgroup(work, steps):
    assert work.start(GROWER, "leak=30", HELDMEM_LIMIT="64 MiB").finish() == ""
    assert work.snapshots() == []
    assert work.start(GROWER, *steps, HELDMEM_LIMIT="64 MiB").finish() == ""
    assert 1 <= len(work.snapshots("*-limit")) <= 5
    assert Report(work.snapshots()[-1])["rss"]["total"] > 0.8 * 64 * MIB


def test_a_plain_program_gets_no_thread(work, cgroup, backend):
    process = start(work, cgroup, "leak=60", "map=10", "ready", backend=backend).ready()
    assert len(process.threads()) == 1
    assert work.snapshots() == []


def test_no_limit_no_thread(work, cgroups):
    process = start(work, cgroups[1], WATCHED, IDLE_THREAD, "ready").ready()
    unlimited = cgroups[1].statistic("hierarchical_memory_limit") > 2**62
    require(unlimited, "a cgroup without a memory limit")
    process.await_threads(2)


def test_the_thread_ends_with_the_programs_threads(work, cgroup):
    start(work, cgroup, "idle_thread=1000", "ready").ready().await_threads(1)


def watched(work, cgroup, *steps):
    """Takes the steps once the watch's thread is seen to run."""
    process = start(work, cgroup, WATCHED, "ready", *steps).ready()
    assert len(process.threads()) == 2
    return process.tell()


def test_the_thread_gives_up_privileges_and_goes_on(work, cgroup):
    work.folder.chmod(0o755)
    work.snapshot_folder.mkdir()
    os.chown(work.snapshot_folder, NOBODY, NOBODY)
    process = watched(work, cgroup, f"become={NOBODY}", "ready", *TOUCH_UNTIL_KILLED).ready()
    [ours] = [thread for thread in process.threads() if thread.name != str(process.pid)]
    for key in "Uid:", "Gid:":
        assert key + f"\t{NOBODY}" * 4 in (ours / "status").read_text()
    assert last_while_touching(work, process.tell()).total("reserve") == 500 * MIB


@pytest.mark.parametrize("by_syscall", [0, 1])
def test_unshare_finds_one_thread(work, cgroup, by_syscall):
    steps = [f"be_alone={by_syscall}", "leak=2"] * 20
    assert watched(work, cgroup, *steps).finish() == ""


def test_a_forked_child_is_watched_too(work, cgroup):
    steps = ["go_on_in_child", "be_alone", "reserve=400", *TOUCH_UNTIL_KILLED]
    assert last_while_touching(work, watched(work, cgroup, *steps)).total("reserve") == 900 * MIB


@pytest.mark.parametrize("ending", ["end_main", "end_thread"])
@pytest.mark.parametrize("others", [[], ["idle_thread=100"]])
def test_the_thread_does_not_keep_the_process_alive(work, cgroup, ending, others):
    assert watched(work, cgroup, *others, ending).finish() == ""


@pytest.mark.parametrize("all_threads", [0, 1])
def test_a_sandbox_ends_the_watch(work, cgroup, all_threads):
    process = watched(work, cgroup, f"sandbox={all_threads}", "leak=115", "idle=100", "ready")
    assert len(process.ready().threads()) == 1
    assert process.tell().finish() == ""


def start_workers(work, cgroup, count, kib, **keywords):
    process = start(work, cgroup, f"workers={count}", f"fill_slowly={kib}", "ready", **keywords)
    for _ in range(count):
        process.ready()
    return process


# With a period, each also has the timer's thread.
@pytest.mark.parametrize(("mib", "period"), [(256, None), (268, "200ms")])
def test_workers_that_just_fit_still_fit(work, cgroup, mib, period):
    cgroup.limit(mib * MIB)
    process = start_workers(work, cgroup, 40, 6200, HELDMEM_EVERY=period)
    assert process.finish() == ""


def test_workers_that_are_all_asked_at_once_take_turns(work, cgroup):
    cgroup.limit(32 * MIB)
    process = start_workers(work, cgroup, 40, 400)
    os.killpg(process.pid, signal.SIGUSR2)
    wait_until(lambda: len(work.snapshots("*-signal")) == 41, "every process's snapshot")
    assert process.finish() == ""


def test_a_runaway_among_workers_leaves_a_snapshot(work, cgroup):
    start_workers(work, cgroup, 20, 3000, HELDMEM_EVERY="50ms")
    runaway = start(work, cgroup, "leak=500")
    assert runaway.wait(PATIENCE) == -signal.SIGKILL
    assert Report(work.snapshots(f"grower-{runaway.pid}-*-limit")[-1]).total("leak") > 0.3 * LIMIT


def test_a_request_with_no_headroom_is_refused(work, cgroup):
    process = start(work, cgroup, "leak=40", "ready").ready()
    used = int((cgroup.folder / "memory.usage_in_bytes").read_text())
    wait_until(lambda: cgroup.statistic("total_rss") >= 40 * MIB, "the kernel's figures")
    cgroup.limit(used - cgroup.statistic("total_cache") + MIB)
    assert "too little memory" in heldmem("snapshot", process.pid, check=False).stderr
    assert process.finish() == ""


def test_a_watch_that_gets_no_thread_says_so(work, cgroup):
    process = start(work, cgroup, "forbid_threads", WATCHED, "leak=20", "ready").ready()
    [line] = process.finish().splitlines()
    assert "memory limit" in line and "no thread" in line


def test_a_harmless_filter_leaves_the_watch_on(work, cgroup):
    process = watched(work, cgroup, "forbid_exec", *TOUCH_UNTIL_KILLED)
    assert last_while_touching(work, process).total("reserve") == 500 * MIB


def test_a_request_does_not_kill_a_sandboxed_program(work, cgroup):
    process = start(work, cgroup, "sandbox", "ready", "ready", HELDMEM_EVERY="10ms").ready()
    before = work.snapshots()
    process.send_signal(signal.SIGUSR2)
    assert process.tell().ready().finish() == ""
    assert work.snapshots() == before
