"""Builds the test programs for musl."""

import functools
import os
import subprocess
from pathlib import Path

from harness import RUNFILES, installed

FOLDER = Path(os.environ["TEST_TMPDIR"])
# The kernel's own headers are among the system's.
OPTIONS = [
    "-O1",
    "-g",
    "-w",
    "-D_GNU_SOURCE",
    "-fno-builtin",
    "-fomit-frame-pointer",
    f"-I{RUNFILES}",
]
OPTIONS += [
    "-idirafter/usr/include",
    "-idirafter/usr/include/x86_64-linux-gnu",
    "-Wl,-rpath,$ORIGIN",
]
OPTIONS += ["-Wl,--eh-frame-hdr"]  # As Alpine's compiler does, and this wrapper does not.


@functools.cache
def for_musl(source, name=None, *options):
    """Returns None if it uses what musl lacks."""
    output = FOLDER / (name or Path(source).stem)
    command = [installed("musl-gcc"), *OPTIONS, *options, RUNFILES / "tests" / source, "-o", output]
    result = subprocess.run(command, capture_output=True, text=True)
    print(result.stderr[:1000])
    return output if result.returncode == 0 else None
