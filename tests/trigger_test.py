"""Every way to ask for a snapshot, in every state that a program can be in."""

import os
import re
import signal
import stat
from pathlib import Path

import pytest
from harness import (
    MIB,
    PATIENCE,
    Report,
    heldmem,
    on_both_builds,
    program,
    require_root,
    wait_until,
)

pytestmark = on_both_builds

HOLDER = program("holder")


@pytest.mark.parametrize("threads", [[], ["threads"]])
@pytest.mark.parametrize("state", ["idle", "spin", "allocate"])
def test_signal_brings_a_snapshot(work, backend, state, threads):
    process = work.start(HOLDER, state, *threads, backend=backend).ready()
    for sequence in (1, 2):
        snapshot = work.signal(process)
        assert re.fullmatch(rf"holder-{process.pid}-\d+-000{sequence}-signal.pb.gz", snapshot.name)
        assert Report(snapshot).total("leak") == 16 * MIB
    # If the tests run under a memory limit, a program with threads also has the watch's.
    watched = bool(threads and (Report(snapshot)["cgroup"] or {}).get("limit"))
    process.await_threads(1 + 8 * len(threads) + watched)


def test_unasked_process_has_no_file_thread_or_output(work):
    process = work.start(HOLDER).ready()
    assert len(process.threads()) == 1
    assert sorted(os.listdir(f"/proc/{process.pid}/fd")) == ["0", "1", "2"]
    assert process.finish() == ""
    assert list(work.folder.iterdir()) == []


def test_handler_runs_for_signals_and_not_for_requests(work):
    process = work.start(HOLDER, "handler").ready()
    path = Path(heldmem("snapshot", process.pid).stdout.strip())
    assert work.snapshots("*-request") == [path]
    assert process.tell().ready().truth["handled"] == [0]
    work.signal(process)
    assert process.tell().ready().truth["handled"] == [1]


def test_request_reaches_a_program_that_blocks_every_signal(work):
    process = work.start(HOLDER, "blocked").ready()
    assert Report(heldmem("snapshot", process.pid).stdout.strip()).total("leak") == 16 * MIB
    assert process.tell().ready().truth["handled"] == [0]


@pytest.mark.parametrize("state", ["ignore", "cancel", "main-exits"])
def test_awkward_states(work, state):
    process = work.start(HOLDER, state).ready()
    assert Report(work.signal(process)).total("leak") == 16 * MIB
    assert Report(heldmem("snapshot", process.pid).stdout.strip()).total("leak") == 16 * MIB
    process.finish()


def test_own_signal_is_written_before_the_program_goes_on(work):
    assert work.run(HOLDER, "raise", "raise", "quit").returncode == 0
    assert len(work.snapshots("*-signal")) == 2


def test_a_slow_snapshot_outlasts_a_handler_that_ends_the_process(work):
    process = work.start(HOLDER, "branches", 16, "ending-handler", HELDMEM_SAMPLE="all").ready()
    process.send_signal(signal.SIGUSR2)
    assert process.wait(PATIENCE) == signal.SIGUSR2
    assert Report(work.snapshots("*-signal")[0]).total("leak") == 16 * MIB


def test_forked_child_writes_its_own_files(work):
    process = work.start(HOLDER, "raise", "fork").ready()
    [child] = process.truth["child"]
    os.kill(child, signal.SIGUSR2)
    [snapshot] = wait_until(lambda: work.snapshots(f"holder-{child}-*-0001-signal"), "the child")
    report = Report(snapshot)
    assert (report.total("leak"), report.total("child_leak")) == (16 * MIB, 32 * MIB)
    assert Report(work.signal(process)).total("child_leak") == 0


def test_report_on_a_pid_leaves_no_file(work):
    process = work.start(HOLDER).ready()
    assert Report(process.pid).total("leak") == 16 * MIB
    assert work.snapshots() == []


def test_process_without_the_preload_is_refused_and_unharmed(work):
    process = work.start(HOLDER, LD_PRELOAD=None).ready()
    result = heldmem("snapshot", process.pid, check=False)
    assert result.returncode == 1
    assert "heldmem" in result.stderr.removeprefix("heldmem:")
    process.finish()


def test_snapshot_at_exit(work):
    assert work.run(HOLDER, "chdir", HELDMEM_AT_EXIT="yes", HELDMEM_DIR="a/b").returncode == 0
    [snapshot] = (work.folder / "a/b").glob("*-exit.pb.gz")
    assert Report(snapshot).total("leak") == 16 * MIB
    assert stat.S_IMODE(snapshot.stat().st_mode) == 0o600
    assert stat.S_IMODE(snapshot.parent.stat().st_mode) == 0o700


def test_periodic_snapshots_keep_to_their_budget(work):
    process = work.start(HOLDER, HELDMEM_EVERY="10ms", HELDMEM_KEEP="8K").ready()
    asked = Path(heldmem("snapshot", process.pid).stdout.strip())
    work.await_snapshots(60)
    process.finish()
    periodic = work.snapshots("*-periodic")
    assert 4096 < sum(path.stat().st_size for path in periodic) <= 8192
    assert work.snapshots("*-0001-*")
    assert asked.exists()


def test_periodic_snapshots_in_a_forked_child(work):
    [child] = work.start(HOLDER, "fork", HELDMEM_EVERY="20ms").ready().truth["child"]
    wait_until(lambda: work.snapshots(f"holder-{child}-*-periodic"), "the child's snapshot")


def test_a_snapshot_gives_way_to_setuid_and_is_then_written(work):
    require_root()
    work.folder.chmod(0o755)
    work.snapshot_folder.mkdir()
    work.snapshot_folder.chmod(0o777)
    process = work.start(HOLDER, "branches", 17, "ready", "become-nobody", HELDMEM_SAMPLE="all")
    process.ready().send_signal(signal.SIGUSR2)
    process.tell().ready()
    [snapshot] = wait_until(work.snapshots, "the snapshot")
    assert Report(snapshot).total("branch") == 100 * 2**17
