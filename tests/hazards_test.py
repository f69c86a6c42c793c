"""The programs in hazards/ behave under heldmem as they do without it."""

import contextlib
import subprocess

import pytest
from harness import RUNFILES, allocator_library, on_both_builds, require, under_loader

FOLDER = RUNFILES / "tests/hazards"
HAZARDS = sorted(path.name for path in FOLDER.iterdir() if not path.suffix)
SKIPPED = 77

# What each allocator fails by itself; docs/safety.md explains. The bundled mimalloc cannot be
# preloaded alone, so it is held to the system's.
OWN_FAILURES = {
    "jemalloc": {
        "dlopen_deepbind",
        "fork_handlers",
        "glibc_no_foreign_symbols",
        "glibc_tiny_alignment",
        "limit_address_space",
        "stack_nearly_full",
        "start_inside_atfork",
    },
    "mimalloc": {
        "dlopen_deepbind",
        "glibc_errno_success",
        "glibc_tiny_alignment",
        "thread_key_destructors",
    },
}

# Bare jemalloc deadlocks on the first only now and then. In the others, the allocator's own state
# for each thread takes up the bound: 23 of 24 KiB for jemalloc, and more for the bundled mimalloc.
UNRELIABLE = {
    ("jemalloc", "fork_handler_lock"),
    ("jemalloc", "glibc_thread_memory"),
    ("mimalloc", "glibc_thread_memory"),
}

# The others define operator new, which then comes before a plugin's own.
ONLY_OVER_GLIBC = {"dlopen_own_operator_new"}


def run(work, name, prefix=(), **keywords):
    return work.run(*prefix, (FOLDER / name).resolve(), **keywords)


def check(work, name, **keywords):
    result = run(work, name, **keywords)
    require(result.returncode != SKIPPED, result.stderr.strip())
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("build", "interval"), [("shipped", None), ("shipped", "4K"), ("checked", "4K")]
)
@pytest.mark.parametrize("name", HAZARDS)
def test_over_glibc(work, name, interval):
    check(work, name, HELDMEM_SAMPLE=interval)


@pytest.mark.parametrize(
    ("backend", "name"),
    [
        (b, name)
        for b, failing in OWN_FAILURES.items()
        for name in HAZARDS
        if name not in failing | ONLY_OVER_GLIBC and (b, name) not in UNRELIABLE
    ],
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
    if name in ("fork_handlers", "start_inside_atfork"):
        with contextlib.suppress(subprocess.TimeoutExpired):  # These may deadlock.
            assert run(work, name, LD_PRELOAD=allocator, seconds=2).returncode != 0
    else:
        assert run(work, name, LD_PRELOAD=allocator).returncode != 0


@pytest.mark.parametrize("version", ["2.17", "2.28", "2.39"])
@pytest.mark.parametrize(
    "name",
    [
        name
        for name in HAZARDS
        if name.startswith(("dl", "fork_", "start_", "signal_", "exit_", "cxx_new", "jit_"))
    ],
)
def test_under_other_glibc(work, version, name):
    check(work, name, prefix=under_loader(version), HELDMEM_SAMPLE="16K")


@pytest.mark.parametrize(
    "name",
    [
        "exit_main_thread",
        "fd_daemonize",
        "fork_storm",
        "process_drop_privileges",
        "process_unshare",
        "signal_sigwait",
    ],
)
@on_both_builds
def test_with_periodic_snapshots(work, name):
    check(work, name, HELDMEM_EVERY="1h" if name == "process_drop_privileges" else "10ms")
