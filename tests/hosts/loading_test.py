"""However the library comes into a process, the program runs."""

import shutil

import pytest
from harness import (
    ALLOCATORS,
    MIB,
    RUNFILES,
    Report,
    heldmem,
    on_both_builds,
    preload,
    program,
    under_loader,
)

HERE = RUNFILES / "tests/hosts"
TOO_LATE = "is not profiled: libheldmem.so was loaded after libc; put it first in LD_PRELOAD\n"
GLIBCS = [None, "2.17", "2.28", "2.39"]


def loader(version):
    return under_loader(version) if version else []


@pytest.mark.parametrize("version", GLIBCS)
@pytest.mark.parametrize("way", ["local", "global", "deepbind", "namespace"])
@on_both_builds
def test_opened_as_a_plugin(work, way, version):
    command = [*loader(version), (HERE / "opener").resolve(), way, work.library]
    result = work.run(*command, LD_PRELOAD=None, HELDMEM_AT_EXIT=1, HELDMEM_EVERY="10ms")
    assert (result.returncode, result.stderr) == (0, f"heldmem: opener {TOO_LATE}")
    assert not work.snapshots()


def test_listed_after_libc(work):
    result = work.run(program("holder"), "cancel", LD_PRELOAD=f"libc.so.6:{work.library}")
    assert (result.returncode, result.stderr) == (0, f"heldmem: holder {TOO_LATE}")


@pytest.mark.parametrize("name", ["jemalloc", "mimalloc"])
def test_listed_after_the_allocator(work, name):
    process = work.start(program("holder"), LD_PRELOAD=f"{ALLOCATORS[name]}:{work.library}").ready()
    result = heldmem("report", process.pid)
    # The bundled mimalloc defines no malloc, and so is not used.
    assert ("ahead of heldmem" if name == "jemalloc" else "leak") in result.stdout + result.stderr
    assert process.finish() == ""


@on_both_builds
def test_preloaded_twice(work, backend):
    copy = shutil.copy(work.library, work.folder / "copy.so")
    both = f"{copy}:{preload(backend, work.library)}"
    _, report = work.profile(program("holder"), LD_PRELOAD=both)
    assert report.total("leak") == 16 * MIB
    assert report.frames("leak")[:2] == ["leak", "main"]
    assert report["backend"] == backend
    assert len(work.snapshots()) == 1
    for name in ("cxx_new_handler", "dlopen_cxx_throw", "signal_dispositions"):
        result = work.run((RUNFILES / "tests/hazards" / name).resolve(), LD_PRELOAD=both)
        assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("version", GLIBCS)
def test_with_an_auditor(work, backend, version):
    auditor = (HERE / "libauditor.so").resolve()
    command = [*loader(version), program("holder"), "threads"]
    process = work.start(*command, backend=backend, LD_AUDIT=auditor).ready()
    report = Report(work.signal(process))
    assert report.total("leak") == 16 * MIB
    errors = process.finish()
    if report["backend"] == backend:
        assert errors == ""
    else:
        assert report["backend"] == "glibc"
        assert errors.endswith("cannot work with LD_AUDIT, so libc's allocator is used\n")


@pytest.mark.parametrize("version", GLIBCS)
@pytest.mark.parametrize("name", ["./lib/libone.so", "lib/../lib/libone.so", "libone.so"])
def test_relative_library_keeps_its_names_after_chdir(work, name, version):
    (work.folder / "lib").mkdir()
    for folder in (work.folder, work.folder / "lib"):
        shutil.copy(program("libalpha.so"), folder / "libone.so")
    prefix = loader(version)
    if prefix:
        prefix[-1] += "::"  # An empty entry is the working folder.
    steps = ["open", name, "chdir", "/", "call", "alpha_exported"]
    _, report = work.profile(*prefix, program("loader"), *steps, LD_LIBRARY_PATH=":")
    assert report.frames("alpha_exported")[:2] == ["alpha_local", "alpha_exported"]


@pytest.mark.parametrize("interval", [None, "all"])
def test_failures_set_errno_as_glibc_does(work, backend, interval):
    failures = (HERE / "failures").resolve()
    bare = work.run(failures, LD_PRELOAD=None)
    result = work.run(failures, backend=backend, HELDMEM_SAMPLE=interval)
    assert result.returncode == 0
    assert result.stdout.splitlines() == bare.stdout.splitlines()


@pytest.mark.parametrize(("folder", "below"), [("~/x", "x"), ("~", ""), ("~/", "")])
def test_tilde_is_the_home_folder(work, folder, below):
    home = work.folder / "home"
    home.mkdir()
    result = work.run(program("holder"), "raise", HELDMEM_DIR=folder, HOME=home)
    assert result.stderr == ""
    assert len(list((home / below).glob("*.pb.gz"))) == 1
    assert not (work.folder / "~").exists()


@pytest.mark.parametrize(("folder", "home"), [("~/x", None), ("~someone/x", "/")])
def test_tilde_without_a_home_is_refused(work, folder, home):
    result = work.run(program("holder"), "raise", HELDMEM_DIR=folder, HOME=home, TMPDIR=work.folder)
    assert f"HELDMEM_DIR={folder} is ignored" in result.stderr
    assert not list(work.folder.glob("~*"))
