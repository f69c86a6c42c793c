"""The programs in hazards/ behave under heldmem as they do without it."""

import contextlib
import subprocess

import pytest
from harness import allocator_library, under_loader, wide
from hazard_runs import HAZARDS, OWN_FAILURES, SETTINGS, check, passing_over, run, with_settings


@pytest.mark.parametrize(
    ("build", "interval"), [("shipped", None), wide("shipped", "4K"), ("checked", "4K")]
)
@pytest.mark.parametrize("name", HAZARDS)
def test_over_glibc(work, name, interval):
    check(work, name, HELDMEM_SAMPLE=interval)


@pytest.mark.parametrize(
    ("backend", "name"),
    [("mimalloc", name) for name in passing_over("mimalloc")]
    + [wide("jemalloc", name) for name in passing_over("jemalloc")],
)
def test_over_other_backends(work, backend, name):
    check(work, name, backend=backend, HELDMEM_SAMPLE="16K")


@pytest.mark.parametrize(
    ("backend", "name"),
    [(backend, name) for backend, failing in OWN_FAILURES.items() for name in sorted(failing)],
)
def test_exceptions_fail_without_heldmem_too(work, backend, name):
    assert not name.startswith(("abi_", "cxx_"))
    allocator = allocator_library("system-mimalloc" if backend == "mimalloc" else backend)
    if name in ("fork_handlers", "fork_in_signal_handler", "start_inside_atfork"):
        with contextlib.suppress(subprocess.TimeoutExpired):  # These may deadlock.
            assert run(work, name, LD_PRELOAD=allocator, seconds=2).returncode != 0
    else:
        assert run(work, name, LD_PRELOAD=allocator).returncode != 0


SENSITIVE_TO_LIBC = [
    name
    for name in HAZARDS
    if name.startswith(("dl", "fork_", "start_", "signal_", "exit_", "cxx_new", "jit_"))
]


@pytest.mark.parametrize(
    ("version", "name"),
    # Its fork takes malloc's locks even with one thread.
    [("2.17", name) for name in SENSITIVE_TO_LIBC if name != "fork_in_signal_handler"]
    + [wide(version, name) for version in ("2.28", "2.39") for name in SENSITIVE_TO_LIBC],
)
def test_under_other_glibc(work, version, name):
    check(work, name, prefix=under_loader(version), HELDMEM_SAMPLE="16K")


# //tests:hazards_wide_test has the others, and every backend.
SENSITIVE_TO_THREADS = [
    name
    for name in HAZARDS
    if name.startswith(("exit_", "mix_", "process_"))
    or name in ("fd_daemonize", "fork_in_signal_handler", "fork_storm")
    or name in ("signal_inherited_timeout", "signal_interrupts_calls", "signal_stale_altstack")
    or name in ("signal_sigwait", "signal_small_altstack", "signal_waits_not_cut_short")
]


@pytest.mark.parametrize("build", ["checked"])
@pytest.mark.parametrize(("setting", "name"), with_settings(SENSITIVE_TO_THREADS))
def test_with_threads_of_ours(work, setting, name):
    check(work, name, **SETTINGS[setting])


def test_fork_in_a_handler_beside_an_ordinary_thread_of_ours(work):
    check(work, "fork_in_signal_handler", backend="mimalloc", **SETTINGS["every"])


@pytest.mark.parametrize("turn", range(3))
def test_snapshots_while_stacks_are_unmapped(work, turn):
    check(work, "thread_churn", HELDMEM_EVERY="10ms", HELDMEM_SAMPLE="16K")
