"""Programs that start without heldmem, and are attached to."""

import os
import re
from pathlib import Path

import pytest
from harness import RUNFILES, allocator_library, heldmem

BUSY, OBEDIENT, PLUGIN = (
    (RUNFILES / "tests/attach" / name).resolve() for name in ["busy", "obedient", "libplugin.so"]
)
OLDER = "[allocated before attaching]"
# The bundled mimalloc serves only behind the preload.
on_every_allocator = pytest.mark.parametrize("backend", ["glibc", "jemalloc", "system-mimalloc"])


def start_bare(work, *command, backend="glibc", **keywords):
    library = None if backend == "glibc" else allocator_library(backend)
    return work.start(*command, LD_PRELOAD=library, **keywords)


def obedient(work, *orders, **keywords):
    return order(start_bare(work, OBEDIENT, PLUGIN, **keywords).ready(), *orders)


def order(process, *orders):
    for each in orders:
        process.tell(each).ready()
    return process


def attach(work, pid, *options, **keywords):
    return heldmem("attach", "--dir", work.snapshot_folder, *options, pid, **keywords)


def cycle(work, pid, times):
    for turn in range(times):
        options = [[], ["--sample=all"], ["--sample=4K", "--every=1s"]][turn % 3]
        assert attach(work, pid, *options).stderr == ""
        heldmem("detach", pid)


def outward_state(pid):
    """What a program could notice, apart from memory."""
    status = Path(f"/proc/{pid}/status").read_text()
    kept = re.findall(r"^(?:Threads|TracerPid|SigBlk|SigCgt|SigPnd):.*", status, re.MULTILINE)
    return kept, sorted(os.listdir(f"/proc/{pid}/fd"))
