"""The heldmem command on real processes and files."""

import gzip
import os
import shutil
import signal
import subprocess

import pytest
from harness import (
    HELDMEM,
    MIB,
    NOBODY,
    RUNFILES,
    Report,
    heldmem,
    installed,
    program,
    require_root,
    wait_until,
)

HOLDER = program("holder")


def start_run(work, *arguments):
    return work.start(HELDMEM, "run", *arguments, LD_PRELOAD=None)


def run(work, *arguments):
    return work.run(HELDMEM, "run", *arguments, LD_PRELOAD=None)


def test_run_reports_on_stderr(work, backend):
    result = run(work, "--backend", backend, "--sample", "all", "--", HOLDER)
    assert (result.returncode, result.stdout) == (0, "start\nready\n")
    assert "leak holds 16 MiB" in result.stderr
    assert "\x1b" not in result.stderr
    assert Report(work.snapshot_folder)["backend"] == backend


def test_run_passes_on_the_exit_status(work):
    assert run(work, "sh", "-c", "exit 7").returncode == 7
    assert run(work, "no-such-program").returncode == 127


def test_run_tells_a_missing_program_from_a_forbidden_one(work):
    (work.folder / "folder").mkdir()
    (work.folder / "plain").touch()
    for name, status, cause in ("folder", 127, "No such file"), ("plain", 126, "Permission denied"):
        result = work.run(HELDMEM, "run", name, LD_PRELOAD=None, PATH=work.folder)
        assert result.returncode == status
        assert cause in result.stderr


def test_run_passes_on_signals(work):
    process = start_run(work, HOLDER).ready()
    assert Report(work.signal(process)).total("leak") == 16 * MIB
    process.terminate()
    assert process.wait() in (-signal.SIGTERM, 128 + signal.SIGTERM)
    assert "leak holds" in process.stderr.read()


@pytest.mark.parametrize("kind", ["static", "setuid"])
def test_run_warns_when_the_preload_cannot_apply(work, kind):
    compiler = {"static": ["gcc", "-static"], "setuid": ["gcc"]}[kind]
    app = work.folder / "app"
    command = [installed(compiler[0]), *compiler[1:], "-xc", "-", "-o", app]
    subprocess.run(command, input="int main() { return 3; }", text=True, check=True)
    if kind == "setuid":
        require_root()
        os.chown(app, NOBODY, NOBODY)
        app.chmod(0o4755)
    result = run(work, app)
    assert result.returncode == 3, result.stderr
    assert kind in result.stderr.splitlines()[0]


def test_env_lines_work_by_hand(work, backend):
    lines = heldmem("env", "--backend", backend).stdout.splitlines()
    _, report = work.profile(HOLDER, **dict(line.split("=", 1) for line in lines))
    assert report["backend"] == backend


def test_snapshot_of_a_stopped_process_says_so(work):
    process = work.start(HOLDER).ready()
    process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)
    assert "stopped" in heldmem("snapshot", process.pid, check=False).stderr


def test_collapsed_stacks_add_up(work):
    snapshot = work.signal(work.start(program("sites")).ready())
    lines = heldmem("report", "--format=collapsed", snapshot).stdout.splitlines()
    assert f"main;huge {120 * MIB}" in "\n".join(lines)
    assert sum(int(line.rsplit(" ", 1)[1]) for line in lines) == Report(snapshot)["held"]["bytes"]


def test_unzipped_and_renamed_snapshot_opens(work):
    snapshot = work.signal(work.start(HOLDER).ready())
    (work.folder / "heap (1).txt").write_bytes(gzip.decompress(snapshot.read_bytes()))
    assert Report(work.folder / "heap (1).txt")["stacks"] == Report(snapshot)["stacks"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda whole: b"", "empty"),
        (lambda whole: whole[:-20], "cut"),
        (lambda whole: gzip.decompress(whole)[:-4], "cut"),
        (lambda whole: b"<html>404</html>", "not a heldmem snapshot"),
        (lambda whole: b"\xc0\xb5\x03\x63" + gzip.decompress(whole)[4:], "newer"),
    ],
)
def test_damaged_file_gets_its_name_and_the_cause(work, damage, cause):
    damaged = work.folder / "damaged.pb.gz"
    damaged.write_bytes(damage(work.signal(work.start(HOLDER).ready()).read_bytes()))
    result = heldmem("report", damaged, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert "damaged.pb.gz" in result.stderr
    assert cause in result.stderr


def test_demo_names_the_leak(work):
    java = RUNFILES.parent / "toolchain/lib/jvm/bin/java"
    demo = [RUNFILES / "examples/demo.sh", HELDMEM, java, RUNFILES / "examples/Catalog.class"]
    result = work.run(*demo, LD_PRELOAD=None, TMPDIR=work.folder)
    assert result.returncode == 0, result.stderr
    assert "Catalog.decode holds" in result.stdout
    assert "missing end()" in result.stdout
    assert "Catalog.preview" not in result.stdout


def test_installed_tree_can_be_moved(work):
    install = [RUNFILES / "tools/install.sh", RUNFILES / "tree/bin/heldmem", "first"]
    assert work.run(*install, LD_PRELOAD=None).returncode == 0
    shutil.move(work.folder / "first", work.folder / "second")
    command = [work.folder / "second/bin/heldmem", "run", "--backend=jemalloc", HOLDER]
    assert "leak holds" in work.run(*command, LD_PRELOAD=None).stderr
    wait_until(work.snapshots, "the exit snapshot")
