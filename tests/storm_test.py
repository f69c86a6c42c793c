"""Signals and requests arrive without pause while the program does what is hardest."""

import contextlib
import gzip
import os
import random
import signal
import threading
import time

import pytest
from harness import (
    BACKENDS,
    BUILDS,
    MIB,
    Report,
    heldmem,
    on_both_builds,
    program,
    wait_until,
    wide,
)


@contextlib.contextmanager
def storm(process, signals=True):
    """Yields the outcomes of the requests. The process must not be reaped meanwhile."""
    calm, outcomes = threading.Event(), []

    def send_signals():
        while signals and not calm.wait(0.0003):
            os.kill(process.pid, signal.SIGUSR2)

    def send_requests():
        while not calm.is_set():
            outcomes.append(heldmem("snapshot", process.pid, check=False))

    senders = [threading.Thread(target=send) for send in (send_signals, send_requests)]
    for sender in senders:
        sender.start()
    try:
        yield outcomes
    finally:
        calm.set()
        for sender in senders:
            sender.join()


def has_ended(process):
    return os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)


def assert_whole(work):
    files = sorted(work.snapshot_folder.iterdir())
    for path in files:
        gzip.decompress(path.read_bytes())
    for path in random.Random(1).sample(files, min(len(files), 10)):
        assert Report(path).total("leak") == 16 * MIB


def start_turmoil(work, activities, **keywords):
    command = [program("turmoil"), activities, program("liballocating.so")]
    return work.start(*command, HELDMEM_SAMPLE="64K", **keywords).ready()


@pytest.mark.parametrize(
    ("activities", "backend", "build"),
    [(name, "glibc", "shipped") for name in ["stack", "descriptors"]]
    + [wide(name, "glibc", "shipped") for name in ["fork", "load", "threads", "throw"]]
    + [("fork,load,threads,throw", backend, build) for backend in BACKENDS for build in BUILDS],
)
def test_totals_are_right_after_a_storm(work, activities, backend):
    process = start_turmoil(work, activities, backend=backend)
    with storm(process) as outcomes:
        time.sleep(1)
        wait_until(lambda: len(outcomes) >= 3 or has_ended(process), "three requests")
    assert [outcome.stderr for outcome in outcomes if outcome.returncode != 0] == []
    report = Report(process.tell().ready().pid)
    assert report.total("leak") == 16 * MIB
    # The C++ runtime and the backend keep a little for each thread.
    assert [s for s in report.under("transient") if s["frames"][0] == "transient"] == []
    assert report["warnings"] == []
    assert process.finish() == ""
    assert_whole(work)


@pytest.mark.parametrize(
    ("backend", "build"), [(backend, "shipped") for backend in BACKENDS] + [("glibc", "checked")]
)
def test_exit_in_a_storm(work, backend):
    for _ in range(5):
        process = start_turmoil(work, "threads,throw", backend=backend, HELDMEM_AT_EXIT=1)
        with storm(process):
            work.await_snapshots(2, f"turmoil-{process.pid}-*")
            process.stdin.close()
            wait_until(lambda process=process: has_ended(process), "the exit")
        assert process.wait() == 0
        assert len(work.snapshots(f"turmoil-{process.pid}-*-exit")) == 1
    assert_whole(work)


@on_both_builds
def test_requests_never_kill_a_program_that_execs(work):
    script = work.folder / "again.sh"
    script.write_text('[ -e stop ] || exec /bin/sh "$0"\n')
    process = work.start("/bin/sh", script)
    with storm(process, signals=False) as outcomes:
        wait_until(lambda: len(outcomes) >= 10 or has_ended(process), "ten requests")
        (work.folder / "stop").touch()
    assert process.wait() == 0
