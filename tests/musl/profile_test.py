"""Programs that were built for musl, under the same library and command."""

import os
import pty
import select
import shutil
import signal
import stat
import subprocess

import pytest
from harness import HELDMEM, MIB, PATIENCE, TREE, Report, heldmem, installed, on_both_builds
from ledger_truth import check_ledger
from musl.toolchain import for_musl
from stack_truth import check_stacks


def program(name):
    return for_musl(f"programs/{name}.c")


def test_recording_every_block_is_exact(work):
    truth, report = work.profile(program("sites"), HELDMEM_SAMPLE="all")
    assert (report["backend"], report["process"]["glibc_version"]) == ("musl", None)
    assert report["process"]["program"] == "sites"
    assert report.total("[broken stack]") == 0
    truth = {name: numbers for name, numbers in truth.items() if numbers}
    assert {name: [report.total(name), report.total(name, "objects")] for name in truth} == truth


@on_both_builds
def test_every_kind_of_frame(work):
    check_stacks(work.profile(program("stacks"))[1])


@pytest.mark.parametrize("use", ["merged-stacks", "split-blocks", "steady", "threads"])
def test_ledger(work, use):
    report = Report(work.start(program("memory"), use).ready().pid)
    check_ledger(report, use, overhead=0.15)
    assert report["accuracy"]["reclaimable"] == "unavailable"


def test_fragmentation_is_blamed_on_what_pins_it(work):
    report = Report(work.start(program("memory"), "pinned", 1000).ready().pid)
    verdict = report["verdict"]
    assert (verdict["kind"], verdict["cause"]) == ("retention", "fragmentation"), verdict
    assert report["findings"][0]["name"] == "scattered"
    assert "compare" not in report["findings"][0]["next_step"]


def test_trim_says_that_there_is_none(work):
    result = heldmem("trim", work.start(program("holder"), "ready").ready().pid, check=False)
    assert result.returncode == 1
    assert "musl" in result.stderr


def test_large_calloc_touches_nothing(work):
    source = work.folder / "zeros.c"
    source.write_text("""
        #include <stdlib.h>
        #include <sys/resource.h>
        int main() {
          struct rusage usage;
          return !calloc(1, 1 << 30) || getrusage(RUSAGE_SELF, &usage) || usage.ru_minflt > 5000;
        }""")
    assert work.run(for_musl(source)).returncode == 0


def test_periodic_snapshots_of_an_idle_program(work):
    work.start(program("holder"), "idle", HELDMEM_EVERY="50ms")
    work.await_snapshots(3)


@on_both_builds
def test_last_snapshot_before_a_kill(work, cgroups):
    cgroups[1].limit(128 * MIB)
    grower = for_musl("container/grower.c")
    process = work.start(grower, "leak=500", options={"preexec_fn": cgroups[1].enter})
    assert process.wait(PATIENCE) == -signal.SIGKILL
    report = Report(work.snapshots("*-limit")[-1])
    assert report.total("leak") > 90 * MIB
    assert report["rss"]["parts"]["malloc_in_use"] > 90 * MIB


@pytest.mark.parametrize(
    ("scene", "lost"),
    [("lose_one", "7 B"), ("lose_cycle", "48 B"), ("lose_in_thread", "48 B"), ("keep", None)],
)
def test_gate(work, scene, lost):
    result = work.run(HELDMEM, "check", for_musl("scan/leaks.c"), scene, LD_PRELOAD=None)
    assert result.returncode == (3 if lost else 0), result.stderr
    assert lost is None or lost in result.stderr


@pytest.mark.parametrize("words", [["run", "--backend=jemalloc"], ["compare"]])
def test_bundled_allocators_are_refused(work, words):
    result = work.run(HELDMEM, *words, "--", program("holder"), LD_PRELOAD=None)
    assert result.returncode == 1
    assert "uses musl" in result.stderr


@pytest.fixture
def image(work):
    """Runs a script in an image that has no glibc, with its own processes."""
    root = work.folder / "image"
    shutil.copytree(TREE, root / "opt/heldmem", copy_function=shutil.copy)
    for folder in "bin", "lib", "proc", "tmp", "dev":
        (root / folder).mkdir()
    for path in installed("busybox", root=True), program("growth"), program("holder"):
        shutil.copy(path, root / "bin")
    shutil.copy("/lib/ld-musl-x86_64.so.1", root / "lib")
    for name in "null", "urandom":
        os.mknod(root / "dev" / name, stat.S_IFCHR | 0o666, os.stat(f"/dev/{name}").st_rdev)
    start = [installed("unshare"), "--pid", "--kill-child", "--mount-proc", f"--root={root}"]

    def run(script, **options):
        command = [*start, "/bin/busybox", "sh", "-c", script]
        return work.start(
            *command,
            options=options,
            LD_PRELOAD=None,
            HELDMEM_DIR=None,
            PATH="/opt/heldmem/bin:/bin:/usr/bin",
            TERM="xterm",
        )

    return run


def test_the_command_needs_no_glibc(image):
    script = "echo | heldmem run -- holder; heldmem env --backend mimalloc"
    _, errors = image(script).communicate(timeout=PATIENCE)
    assert "  musl  " in errors and "leak holds all" in errors, errors
    assert "needs glibc, and this system has none" in errors.splitlines()[-1]


def test_top_needs_no_glibc(image):
    ours, theirs = pty.openpty()
    script = (
        "export $(heldmem env); holder idle >out & until [ -s out ]; do :; done; heldmem top $!"
    )
    image(script, stdin=theirs, stdout=theirs, stderr=subprocess.STDOUT)
    os.close(theirs)
    screen = b""
    while b"musl" not in screen:
        assert select.select([ours], [], [], PATIENCE)[0], screen
        screen += os.read(ours, 1 << 16)
    os.close(ours)
