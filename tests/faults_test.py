"""When a snapshot cannot be written the program goes on, and the user learns why."""

import contextlib
import os
import shutil
import signal
import subprocess
import time

import pytest
from harness import MIB, NOBODY, Report, heldmem, installed, on_both_builds, program, require_root

pytestmark = on_both_builds

HOLDER = program("holder")
AS_NOBODY = {"user": NOBODY, "group": NOBODY, "extra_groups": []}


def assert_fails_with(process, cause):
    """A request and a signal each give one line with `cause`, and the program lives."""
    result = heldmem("snapshot", process.pid, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr
    assert cause in process.stderr.readline()
    process.send_signal(signal.SIGUSR2)
    assert cause in process.stderr.readline()
    process.tell().ready()


def start_as_nobody(work, *arguments, **variables):
    require_root()
    [holder] = work.share(HOLDER)
    library = work.folder / "tree/lib/libheldmem.so"
    return work.start(holder, *arguments, options=AS_NOBODY, LD_PRELOAD=library, **variables)


def start_with_mount(work, options):
    require_root()
    work.snapshot_folder.mkdir()
    script = f'mount -t tmpfs -o {options} none snapshots && exec "$0" branches 12'
    command = [installed("unshare"), "--mount", "sh", "-c", script, HOLDER]
    return work.start(*command, HELDMEM_SAMPLE="all").ready()


def test_folder_that_cannot_be_made(work):
    (work.folder / "file").touch()
    process = work.start(HOLDER, HELDMEM_DIR="file/below").ready()
    assert_fails_with(process, "Not a directory")
    assert process.finish() == ""


def test_folder_that_was_removed_is_made_again(work):
    process = work.start(HOLDER).ready()
    work.signal(process)
    shutil.rmtree(work.snapshot_folder)
    assert Report(work.signal(process)).total("leak") == 16 * MIB


def test_folder_without_permission(work):
    work.snapshot_folder.mkdir()
    assert_fails_with(start_as_nobody(work).ready(), "Permission denied")


def test_read_only_file_system(work):
    assert_fails_with(start_with_mount(work, "ro"), "Read-only file system")


def test_full_file_system_keeps_earlier_files(work):
    process = start_with_mount(work, "size=128k")
    written = []
    while (result := heldmem("snapshot", process.pid, check=False)).returncode == 0:
        written.append(result.stdout.strip())
        assert len(written) < 40
    process.stderr.readline()
    folder = os.path.dirname(written[0])
    # A later snapshot may be smaller by a page, and fit.
    with open(f"{folder}/filler", "wb", buffering=0) as filler, contextlib.suppress(OSError):
        filler.write(bytes(MIB))
    assert_fails_with(process, "No space left on device")
    assert len(os.listdir(folder)) == len(written) + 1
    assert all(Report(path).total("leak") == 16 * MIB for path in written)


def test_file_size_limit(work):
    assert_fails_with(work.start(HOLDER, "small-files").ready(), "File too large")
    assert list(work.snapshot_folder.iterdir()) == []


def test_program_that_has_used_up_its_descriptors(work):
    _, report = work.profile(HOLDER, "no-descriptors")
    assert report.total("leak") == 16 * MIB


def test_descriptor_limit_of_zero(work):
    process = work.start(HOLDER, "no-descriptors-at-all").ready()
    process.send_signal(signal.SIGUSR2)
    assert "Too many open files" in process.stderr.readline()
    assert "Too many open files" in heldmem("snapshot", process.pid, check=False).stderr
    process.finish()


def test_thread_limit(work):
    work.snapshot_folder.mkdir()
    work.snapshot_folder.chmod(0o777)
    process = start_as_nobody(work, "no-threads").ready()
    assert Report(work.signal(process)).total("leak") == 16 * MIB
    assert process.finish() == ""


def test_no_proc(work):
    require_root()
    script = 'mount -t tmpfs none /proc && exec "$0"'
    process = work.start(installed("unshare"), "--mount", "sh", "-c", script, HOLDER).ready()
    report = Report(work.signal(process))
    assert report.total("leak") == 16 * MIB
    assert report["rss"]["total"] is None
    assert process.finish() == ""
    assert len(list(work.snapshot_folder.iterdir())) == 1


def test_address_space_limit(work):
    process = work.start(HOLDER, "no-addresses", HELDMEM_SAMPLE="all").ready()
    assert_fails_with(process, "Cannot allocate memory")
    assert process.finish() == ""


def test_message_never_goes_into_a_data_file(work):
    process = work.start(HOLDER, "reuse-stderr", HELDMEM_DIR="/dev/null/x").ready()
    assert "Not a directory" in heldmem("snapshot", process.pid, check=False).stderr
    assert (work.folder / "data").read_bytes() == b""


def test_closed_stderr_does_not_kill(work):
    reader, writer = os.pipe()
    os.close(reader)
    settings = {"HELDMEM_DIR": "/dev/null/x", "HELDMEM_BOGUS": 1}
    assert work.run(HOLDER, "raise", options={"stderr": writer}, **settings).returncode == 0
    os.close(writer)


@pytest.mark.parametrize("delay", [0.002, 0.01, 0.03])
def test_kill_in_mid_write_leaves_only_whole_files(work, delay):
    process = work.start(HOLDER, "branches", 17, HELDMEM_SAMPLE="all").ready()
    work.signal(process)
    process.send_signal(signal.SIGUSR2)
    time.sleep(delay)
    process.kill()
    process.wait()
    for path in work.snapshot_folder.iterdir():
        assert Report(path).total("branch") == 100 * 2**17


def default_folder(work):
    return work.folder / f"heldmem-{os.geteuid()}"


def test_default_folder_is_private(work):
    process = work.start(HOLDER, HELDMEM_DIR=None, TMPDIR=work.folder, options={"umask": 0}).ready()
    path = heldmem("snapshot", process.pid).stdout.strip()
    assert os.path.dirname(path) == str(default_folder(work))
    assert (default_folder(work).stat().st_mode & 0o777, os.stat(path).st_mode & 0o777) == (
        0o700,
        0o600,
    )


@pytest.mark.parametrize("plant", ["symbolic link", "another user", "writable by other"])
def test_planted_default_folder_is_refused(work, plant):
    target = work.folder / "target" if plant == "symbolic link" else default_folder(work)
    target.mkdir()
    if plant == "symbolic link":
        default_folder(work).symlink_to(target)
    elif plant == "another user":
        require_root()
        os.chown(target, NOBODY, NOBODY)
    else:
        target.chmod(0o777)
    assert_fails_with(work.start(HOLDER, HELDMEM_DIR=None, TMPDIR=work.folder).ready(), plant)
    assert list(target.iterdir()) == []


def test_only_who_may_signal_may_ask(work):
    require_root()
    work.share()
    process = work.start(HOLDER).ready()
    command = work.folder / "tree/bin/heldmem"
    for verb in ("snapshot", "report"):
        result = heldmem(verb, process.pid, command=command, check=False, **AS_NOBODY)
        assert (result.returncode, result.stdout) == (1, "")
        assert "permi" in result.stderr
    assert work.snapshots() == []


def test_setuid_program_ignores_our_variables(work):
    gcc = installed("gcc", root=True)
    work.share()
    # The loader ignores LD_PRELOAD here, so the library is linked in, as /etc/ld.so.preload would.
    library, setuid = work.folder / "tree/lib/libheldmem.so", work.folder / "setuid"
    source = "#include <sys/auxv.h>\nint main() { return !getauxval(AT_SECURE); }"
    link = ["-Wl,--no-as-needed", library, f"-Wl,-rpath,{library.parent}"]
    compiler = [gcc, "-xc", "-", "-xnone", "-o", setuid, *link]
    subprocess.run(compiler, input=source, text=True, check=True)
    settings = {"LD_PRELOAD": None, "HELDMEM_AT_EXIT": 1, "HELDMEM_BOGUS": 1}
    setuid.chmod(0o4755)
    result = work.run(setuid, options=AS_NOBODY, **settings)
    assert (result.returncode, result.stderr, work.snapshots()) == (0, "", [])
    assert "HELDMEM_BOGUS" in work.run(setuid, **settings).stderr
    assert len(work.snapshots()) == 1
