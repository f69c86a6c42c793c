"""C++ programs that zig builds for musl, with LLVM's runtime linked in."""

import os
import subprocess

import pytest
from harness import RUNFILES, external

# Of the others, one needs a C++ library, and two fail here without heldmem.
HAZARDS = {
    "cxx_bad_alloc": [],
    "cxx_exceptions": [],
    "cxx_new_forms": [],
    "cxx_new_handler": [],
    "cxx_replaced_in_program": ["hazards/lib/own_new.cc"],
    "thread_local_destructors": [],
}


def build(work, *sources):
    command = [external("zig/zig"), "c++", "-target", "x86_64-linux-musl", "-dynamic", "-std=c++20"]
    command += [
        "-O1",
        "-g",
        "-w",
        "-fno-builtin",
        "-fno-inline",
        "-fno-optimize-sibling-calls",
        f"-I{RUNFILES}",
        "-o",
        work.folder / "app",
    ]
    command += [RUNFILES / "tests" / source for source in sources]
    cache = {f"ZIG_{kind}_CACHE_DIR": os.environ["TEST_TMPDIR"] for kind in ("GLOBAL", "LOCAL")}
    subprocess.run(command, env=cache, check=True)
    return work.folder / "app"


@pytest.mark.parametrize("name", HAZARDS)
def test_hazard(work, name):
    result = work.run(build(work, f"hazards/{name}.cc", *HAZARDS[name]), HELDMEM_SAMPLE="4K")
    assert (result.returncode, result.stderr) == (0, "")


def test_new_is_counted_once_and_blamed_on_its_caller(work):
    truth, report = work.profile(build(work, "programs/operators.cc"), HELDMEM_SAMPLE="16K")
    assert report["backend"] == "musl"
    assert report.total("[broken stack]") == 0
    held = {site: numbers[0] for site, numbers in truth.items() if numbers}
    assert held
    assert {site: report.total(site) for site in held} == pytest.approx(held, rel=0.1)
