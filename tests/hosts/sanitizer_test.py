"""A program that is built with a sanitizer runs, and the sanitizer still finds its faults."""

import subprocess

import pytest
from harness import BACKENDS, LIBRARY, RUNFILES, Report, installed, require

NOTICE = "heldmem: sanitized is not profiled: it runs under a sanitizer\n"
FINDS = {
    "address": "detected memory leaks",
    "leak": "detected memory leaks",
    "thread": "data race",
    "memory": None,
    "undefined": "shift exponent",
}
STATIC_GCC = ["-static-libasan", "-static-liblsan", "-static-libtsan", "-static-libubsan"]
BUILDS = [
    *(("gcc", kind, "shared") for kind in ("address", "leak", "thread", "undefined")),
    # GCC's static LeakSanitizer, and Clang's shared ThreadSanitizer, fail by themselves.
    *(("gcc", kind, "static") for kind in ("address", "thread", "undefined")),
    *(("clang", kind, "shared") for kind in ("address", "undefined")),
    *(("clang", kind, "static") for kind in FINDS),
]


def compile_with(work, compiler, kind, runtime):
    command = [installed(compiler), f"-fsanitize={kind}", "-pthread"]
    if compiler == "gcc" and runtime == "static":
        command += STATIC_GCC
    if compiler == "clang" and runtime == "shared":
        folder = subprocess.check_output([command[0], "-print-runtime-dir"], text=True).strip()
        command += ["-shared-libsan", f"-Wl,-rpath,{folder}"]
    source = RUNFILES / "tests/hosts/sanitized.c"
    result = work.run(*command, source, "-o", "sanitized", LD_PRELOAD=None)
    require("libclang_rt" not in result.stderr, "the package libclang-rt-dev")
    assert result.returncode == 0, result.stderr
    # Older runtimes cannot cope with every layout that a newer kernel picks.
    return [installed("setarch"), "-R", "env"]


def run(work, prefix, *arguments, backend="glibc", **variables):
    """The preload is for the program alone."""
    preload = work.environment(backend, **variables)["LD_PRELOAD"]
    command = [*prefix, f"LD_PRELOAD={preload}", "./sanitized", *arguments]
    return work.run(*command, **variables | {"LD_PRELOAD": None})


@pytest.mark.parametrize(("compiler", "kind", "runtime"), BUILDS)
def test_runs_and_still_finds_faults(work, compiler, kind, runtime):
    prefix = compile_with(work, compiler, kind, runtime)
    notice = "" if kind == "undefined" else NOTICE
    for backend in BACKENDS:
        result = run(work, prefix, backend=backend, HELDMEM_EVERY="10ms", HELDMEM_AT_EXIT=1)
        assert (result.returncode, result.stdout, result.stderr) == (0, "done\n", notice), backend
    if kind == "undefined":
        assert Report(work.snapshots("*exit")[-1]).total("main") >= 16 << 20
    else:
        assert not work.snapshots()
    if FINDS[kind]:
        assert FINDS[kind] in run(work, prefix, "faulty").stderr


@pytest.mark.parametrize("order", [1, -1])
def test_with_a_preloaded_runtime(work, order):
    runtime = subprocess.check_output([installed("gcc"), "-print-file-name=libasan.so"], text=True)
    preload = ":".join([str(LIBRARY), runtime.strip()][::order])
    result = work.run(installed("setarch"), "-R", "env", f"LD_PRELOAD={preload}", "true")
    assert result.returncode == 0
    assert result.stderr == NOTICE.replace("sanitized", "true")


def test_says_nothing_of_a_program_that_is_left_out(work):
    prefix = compile_with(work, "gcc", "thread", "shared")
    result = run(work, prefix, HELDMEM_ONLY="another")
    assert (result.returncode, result.stderr) == (0, "")
