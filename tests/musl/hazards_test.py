"""Under musl, the programs in hazards/ behave with heldmem as they do without it."""

import hazard_runs
import pytest
from harness import wide
from hazard_runs import FOLDER, SETTINGS, check, with_settings
from musl.toolchain import for_musl

# These need what only glibc has or does, or C++.
DO_NOT_BUILD = {
    "abi_introspection",
    "abi_libc_aliases",
    "abi_own_malloc",
    "abi_pvalloc",
    "dlopen_deepbind",
    "signal_dispositions",
    "stack_coroutines",
    "start_threads_and_fork_early",
}
FAIL_BARE = {
    "dlopen_cxx_throw",
    "dlopen_own_operator_new",
    "fd_none_stray",
    "glibc_memalign_rounding",
    "glibc_realloc_zero",
    "start_early_allocation",
}
NAMES = sorted({path.stem for path in FOLDER.glob("*.c")} - DO_NOT_BUILD - FAIL_BARE)
SLOW = ("fork_storm", "mix_", "process_drop", "signal_waits", "thread_churn")
SENSITIVE = ("exit_", "mix_", "process_drop", "process_setuid", "signal_threaded", "signal_waits")


@pytest.fixture(autouse=True)
def built_for_musl(monkeypatch, name):
    monkeypatch.setattr(
        hazard_runs,
        "FOLDER",
        for_musl("hazards/lib/plugin.c", "libplugin.so", "-shared", "-fPIC").parent,
    )
    return for_musl(f"hazards/{name}.c")


@pytest.mark.wide
@pytest.mark.parametrize("name", sorted(DO_NOT_BUILD | FAIL_BARE))
def test_exceptions_fail_without_heldmem_too(work, built_for_musl, name):
    if name in DO_NOT_BUILD:
        assert built_for_musl is None
    else:
        assert work.run(built_for_musl, LD_PRELOAD=None).returncode != 0


@pytest.mark.parametrize(("build", "interval"), [wide("shipped", None), ("checked", "4K")])
@pytest.mark.parametrize("name", [wide(name) if name.startswith(SLOW) else name for name in NAMES])
def test_hazard(work, name, interval):
    check(work, name, HELDMEM_SAMPLE=interval)


@pytest.mark.parametrize("build", ["checked"])
@pytest.mark.parametrize(
    ("setting", "name"),
    [
        case if case[0] == "every" and case[1].startswith(SENSITIVE) else wide(*case)
        for case in with_settings(NAMES)
    ],
)
def test_with_threads_of_ours(work, setting, name):
    check(work, name, **SETTINGS[setting])
