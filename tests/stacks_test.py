"""Stacks are whole or marked, and names are right or absent."""

import re
import shutil

import pytest
from harness import MIB, Report, program, under_loader
from stack_truth import check_stacks


@pytest.mark.parametrize("glibc", ["system", "2.17", "2.28", "2.39"])
def test_every_kind_of_frame(work, glibc):
    prefix = [] if glibc == "system" else under_loader(glibc)
    _, report = work.profile(*prefix, program("stacks"))
    assert glibc in ("system", report["process"]["glibc_version"])
    assert report["process"]["program"] == "stacks"
    check_stacks(report)


def use(library, name):
    return ["open", library, "call", f"{name}_exported"]


@pytest.mark.parametrize("glibc", ["system", "2.17"])
def test_library_at_the_address_of_an_unloaded_one(work, glibc):
    prefix = [] if glibc == "system" else under_loader(glibc)
    alpha, omega = use(program("libalpha.so"), "alpha"), use(program("libomega.so"), "omega")
    # The first pass makes the profiler map its tables, which could take the address.
    steps = [*alpha, "close", *alpha, "close", *omega, "close", *alpha, "close", *omega]
    truth, report = work.profile(*prefix, program("loader"), *steps)
    assert truth["alpha_exported"] == truth["omega_exported"]
    for name, blocks in {"alpha": 3, "omega": 2}.items():
        assert report.frames(f"{name}_local")[:3] == [f"{name}_local", f"{name}_exported", "main"]
        assert report.total(f"{name}_local") == blocks * 16 * MIB


def test_stripped_function_is_not_named_after_its_neighbour(work):
    _, report = work.profile(program("loader"), *use(program("libnaked.so"), "naked"))
    assert re.fullmatch(r"libnaked\.so\+0x[0-9a-f]+", report.frames("naked_exported")[0])
    assert report.under("naked_neighbour") == []


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("fate", ["deleted", "replaced"])
def test_library_whose_file_is_gone_keeps_its_exported_names(work, fate, closed):
    library = shutil.copy(program("libalpha.so"), work.folder / "libplugin.so")
    process = work.start(program("loader"), *use(library, "alpha"), *["close"] * closed).ready()
    library.unlink()
    if fate == "replaced":
        shutil.copy(program("libomega.so"), library)
    frames = Report(work.signal(process)).frames("alpha_exported")
    assert frames[0].startswith("libplugin.so+0x")
    assert frames[1:3] == ["alpha_exported", "main"]


def test_names_are_in_the_snapshot(work):
    executable = shutil.copy(program("loader"), work.folder / "app")
    library = shutil.copy(program("libalpha.so"), work.folder)
    process = work.start(executable, *use("./libalpha.so", "alpha"), "chdir", "/").ready()
    executable.unlink()
    snapshot = work.signal(process)
    (work.folder / library).unlink()
    assert Report(snapshot).frames("alpha_local")[:3] == ["alpha_local", "alpha_exported", "main"]
