"""Busy programs come through attaching and detaching with no wrong result."""

import random
import signal
import subprocess
import time

import pytest
from attach.attaching import BUSY, PLUGIN, attach, cycle, on_every_allocator, start_bare
from harness import HELDMEM, IS_WIDE, Report, heldmem, wait_until, wide

KINDS = ["malloc", "dlopen", "fork", "signal", "sleep", "crowd"]
# The first attach to a process loads the library, which later ones need not.
PROCESSES, CYCLES = (34, 5) if IS_WIDE else (2, 3)


def start_busy(work, kind, **keywords):
    """A child that ends just while its parent is traced would otherwise wake another thread."""
    options = {"preexec_fn": lambda: signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])}
    return start_bare(work, BUSY, kind, PLUGIN, options=options, **keywords).ready()


@on_every_allocator
@pytest.mark.parametrize("kind", KINDS)
def test_cycles(work, backend, kind):
    for _ in range(PROCESSES):
        process = start_busy(work, kind, backend=backend)
        try:
            cycle(work, process.pid, CYCLES)
        finally:
            assert process.finish() == ""


@pytest.mark.parametrize("kind", ["malloc", "sleep", wide("crowd")])
def test_target_outlives_a_killed_heldmem(work, kind):
    delays = random.Random(1)
    for turn in range(200 if IS_WIDE else 12):
        process = start_busy(work, kind, ALLOWS_STOPS=1)
        command = [HELDMEM, "attach", "--dir", work.snapshot_folder, str(process.pid)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as attacher:
            time.sleep(delays.uniform(0.002, 0.02))
            attacher.send_signal([signal.SIGKILL, signal.SIGINT][turn % 2])

        def is_attached(process=process):
            assert process.poll() is None, process.stderr.read()
            attach(work, process.pid, check=False)
            return heldmem("report", process.pid, check=False).returncode == 0

        wait_until(is_attached, "a second attach")
        assert Report(process.pid)["process"]["attached"]
        assert process.finish() == ""


@on_every_allocator
def test_waits_from_before_outlast_requests_and_scans(work, backend):
    process = start_bare(work, BUSY, "sleepers", PLUGIN, backend=backend).ready()
    for _ in range(2):
        attach(work, process.pid)
        for view in "held", "lost", "held":
            Report(process.pid, f"--view={view}")
        heldmem("detach", process.pid)
    attach(work, process.pid)
    # They end, however often they are woken.
    wait_until(
        lambda: (
            heldmem("report", "--view=lost", process.pid, check=False)
            and process.poll() is not None
        ),
        "the waits to end",
    )
    assert process.finish() == ""


def test_first_figures_of_jemalloc_leave_dlerror_alone(work):
    for _ in range(10):
        process = work.start(BUSY, "dlopen", PLUGIN, backend="jemalloc").ready()
        Report(process.pid)
        assert process.finish() == ""


def test_ending_children_wake_no_thread_under_the_preload(work):
    process = work.start(BUSY, "crowd", PLUGIN).ready()
    time.sleep(3)
    assert process.finish() == ""


@pytest.mark.parametrize("backend", ["glibc", "jemalloc"])
def test_requests_under_the_preload_end_no_wait_of_another_thread(work, backend):
    process = work.start(BUSY, "pollers", PLUGIN, backend=backend, HELDMEM_SAMPLE="4K").ready()
    for _ in range(400 if IS_WIDE else 40):
        heldmem("snapshot", process.pid)
    assert process.finish() == ""
