"""Periodic work reaches an idle program, and disturbs none of its waits."""

import os

import pytest
from harness import MIB, Report, on_both_builds, program, require, wait_until

IDLER = program("idler")
TRIMS = {"HELDMEM_TRIM_EVERY": "50ms"}


def await_trim(process):
    """Looks from outside, since a request would wake the program."""

    def is_trimmed():
        assert process.poll() is None, process.stderr.read()
        return process.resident() < 32 * MIB

    wait_until(is_trimmed, "a trim")


def test_threaded_program_is_trimmed(work):
    await_trim(work.start(program("memory"), "arenas", **TRIMS).ready())


def test_idler_keeps_its_memory_without_a_trim(work):
    process = work.start(IDLER, "pipe", HELDMEM_EVERY="50ms").ready()
    work.await_snapshots(5)
    assert Report(process.pid)["rss"]["total"] > 64 * MIB


@on_both_builds
@pytest.mark.parametrize(
    "way",
    [
        "pipe",
        "terminal",
        "socket",
        "accept",
        "semaphore",
        "child",
        "poll",
        "ticks",
        "other_user",
        "after_thread",
    ],
)
def test_idle_program_is_trimmed(work, way):
    require(way != "other_user" or os.geteuid() == 0, "root, to change the user")
    await_trim(work.start(IDLER, way, **TRIMS).ready())


@pytest.mark.parametrize(
    "way",
    [
        "timeout",
        "after_longjmp",
        "syscall",
        "long_write",
        "wait_all",
        "low_water",
        "raw_terminal",
    ],
)
def test_wait_that_a_signal_would_change_gets_none(work, way):
    result = work.run(IDLER, way, **TRIMS)
    assert (result.returncode, result.stderr) == (0, "")


def test_trim_follows_a_wait_and_does_not_delay_its_start(work):
    result = work.run(IDLER, "due", **TRIMS)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("backend", ["glibc", "jemalloc", "mimalloc"])
def test_snapshots_of_an_idle_program_have_the_allocators_figures(work, backend):
    work.start(IDLER, "pipe", backend=backend, HELDMEM_EVERY="50ms").ready()
    work.await_snapshots(2)
    wait_until(lambda: Report(work.snapshots()[-1])["arenas"], "a snapshot with arenas")


@pytest.mark.parametrize("backend", ["jemalloc", "mimalloc"])
def test_worker_that_starts_with_a_bare_timer_gets_the_figures_too(work, backend):
    parent = work.start(IDLER, "worker", backend=backend, HELDMEM_EVERY="200ms").ready()

    def has_arenas():
        of_worker = [path for path in work.snapshots() if f"-{parent.pid}-" not in path.name]
        return of_worker and Report(of_worker[-1])["arenas"]

    wait_until(has_arenas, "a worker's snapshot with arenas")
