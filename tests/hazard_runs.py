"""What the tests of the programs in hazards/ share."""

from harness import RUNFILES, require

FOLDER = RUNFILES / "tests/hazards"
HAZARDS = sorted(path.name for path in FOLDER.iterdir() if path.is_file() and not path.suffix)
SKIPPED = 77

# What each allocator fails by itself; docs/safety.md explains. The bundled mimalloc cannot be
# preloaded alone, so it is held to the system's.
OWN_FAILURES = {
    "jemalloc": {
        "dlopen_deepbind",
        "exit_handlers_own_thread",
        "fork_handlers",
        "fork_in_signal_handler",
        "glibc_no_foreign_symbols",
        "glibc_tiny_alignment",
        "limit_address_space",
        "stack_nearly_full",
        "start_inside_atfork",
    },
    "mimalloc": {
        "dlopen_deepbind",
        "exit_handlers_own_thread",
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
    # mimalloc reads the clock whenever it frees a page, as a trim has it do.
    ("mimalloc", "process_traps_itself"),
}

# The others define operator new, which then comes before a plugin's own.
ONLY_OVER_GLIBC = {"dlopen_own_operator_new"}


# Each setting that adds a thread, a timer or a limit.
SETTINGS = {
    "every": {"HELDMEM_EVERY": "20ms"},
    "rarely": {"HELDMEM_EVERY": "1m", "HELDMEM_TRIM_EVERY": "1m"},
    "trim": {"HELDMEM_TRIM_EVERY": "20ms"},
    "limit": {"HELDMEM_LIMIT": "256M"},
    "exit": {"HELDMEM_AT_EXIT": 1},
}

# A snapshot that falls due has a thread, which these would count.
COUNT_THREADS = {"process_starts_alone", "process_single_again"}

# These leave a snapshot no folder, descriptor or address, which heldmem then says.
THWART_SNAPSHOTS = {"mix_seeded", "process_drop_any_right", "process_setuid_in_snapshot"}
MAY_THWART = {"limit_address_space", "limit_descriptors", "process_drop_privileges"}
ASKING = {"HELDMEM_EVERY", "HELDMEM_AT_EXIT", "HELDMEM_LIMIT"}
COMPLAINT = "heldmem: no snapshot written: "


def passing_over(backend):
    if backend == "glibc":
        return HAZARDS
    excluded = OWN_FAILURES[backend] | ONLY_OVER_GLIBC
    return [name for name in HAZARDS if name not in excluded and (backend, name) not in UNRELIABLE]


def with_settings(names):
    return [
        (setting, name)
        for setting in SETTINGS
        for name in names
        if not (name in COUNT_THREADS and setting in ("every", "trim"))
    ]


def run(work, name, prefix=(), arguments=(), **keywords):
    return work.run(*prefix, (FOLDER / name).resolve(), *arguments, **keywords)


def check(work, name, **keywords):
    result = run(work, name, **keywords)
    require(result.returncode != SKIPPED, result.stderr.strip())
    lines = result.stderr.splitlines()
    if name in THWART_SNAPSHOTS or (name in MAY_THWART and keywords.keys() & ASKING):
        lines = [line for line in lines if not line.startswith(COMPLAINT)]
    assert (result.returncode, lines) == (0, []), (result.returncode, result.stderr)
