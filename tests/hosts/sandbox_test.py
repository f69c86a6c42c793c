"""Programs are profiled under gVisor and qemu-user, and what those lack is unavailable."""

import json
import shlex
import shutil
import signal

import pytest
from harness import (
    HELDMEM,
    MIB,
    RUNFILES,
    Report,
    heldmem,
    installed,
    on_both_builds,
    program,
    wait_until,
)

# For scripts in the sandbox. `hold` starts the holder as $pid, and `finish` lets it end.
PRELUDE = """
set -e
hold() {
  coproc env "${preload[@]}" "$holder" "$@"
  pid=$COPROC_PID
  while read -r word number <&"${COPROC[0]}" && [ "$word" != ready ]; do
    if [ "$word" = child ]; then pid=$number; fi
  done
}
finish() { eval "exec ${COPROC[1]}>&-"; wait "$COPROC_PID"; }
await() { until compgen -G "snapshots/$1" >/dev/null; do sleep 0.02; done; }
"""


def in_gvisor(work, script, backend="glibc", **variables):
    """Runs a bash script in a sandbox that has no network, and writes to the workspace."""
    environment = work.environment(backend, **variables)
    preload = shlex.join(f"{name}={value}" for name, value in environment.items())
    names = f"preload=({preload}); holder={program('holder')}; heldmem={HELDMEM}"
    runsc = [installed("runsc", root=True), f"--root={work.folder}/runsc", "--network=none"]
    runsc += ["--ignore-cgroups", "do", "--force-overlay=false"]
    result = work.run(*runsc, "bash", "-c", names + PRELUDE + script, LD_PRELOAD=None)
    assert result.returncode == 0, result.stderr
    return result


def check_holder(report):
    assert report.total("leak") == 16 * MIB
    assert report.frames("leak")[:2] == ["leak", "main"]
    # gVisor counts 2 MiB for each thread's stack, and qemu-user its own memory.
    assert {report["rss"]["total"], *report["rss"]["parts"].values()} == {None}
    assert report["verdict"]["kind"] == "unknown"


@on_both_builds
def test_gvisor_gives_snapshots_however_asked(work, backend):
    script = """
        hold fork threads
        kill -USR2 $pid; await "*-$pid-*signal.pb.gz"; await "*-$pid-*periodic.pb.gz"
        $heldmem snapshot $pid >&2
        $heldmem report --format=json $pid
        finish
    """
    result = in_gvisor(work, script, backend, HELDMEM_EVERY="200ms")
    streamed = json.loads(result.stdout)
    assert streamed["backend"] == backend
    assert any("child_leak" in stack["frames"] for stack in streamed["stacks"])
    for reason in ("signal", "request"):
        [file] = work.snapshots(f"*{reason}")
        check_holder(Report(file))


def test_gvisor_runs_the_command(work):
    result = in_gvisor(work, "$heldmem run --dir snapshots -- $holder </dev/null")
    assert "leak < main" in result.stderr + result.stdout


@pytest.mark.parametrize("variables", [{"LD_PRELOAD": None}, {"HELDMEM_ONLY": "another"}])
def test_gvisor_request_spares_a_process_that_is_not_profiled(work, variables):
    result = in_gvisor(work, "hold; $heldmem report $pid && exit 1; finish", **variables)
    assert "is not running under" in result.stderr or "is not being profiled" in result.stderr


def test_gvisor_limit_is_watched_without_a_breakdown(work):
    # The sandbox's own cgroup files, which end with it.
    script = """
        mkdir cgroup; mount -t cgroup -o memory none cgroup
        echo $(($(<cgroup/memory.usage_in_bytes) + (64 << 20))) >cgroup/memory.limit_in_bytes
        hold branches 20; await "*limit.pb.gz"; finish
    """
    in_gvisor(work, script)
    assert Report(work.snapshots("*limit")[0])["cgroup"] is None


HAZARDS = [
    "cxx_exceptions",
    "dlopen_storm",
    "exit_main_thread",
    "fork_raw",
    "fork_spawn",
    "jit_unmapped_frame",
    "signal_dispositions",
    "signal_own_usr2",
    "stack_coroutines",
]


@on_both_builds
def test_gvisor_hazards(work):
    paths = " ".join(str((RUNFILES / "tests/hazards" / name).resolve()) for name in HAZARDS)
    script = f'for path in {paths}; do echo $path; env "${{preload[@]}}" $path; done'
    assert in_gvisor(work, script, HELDMEM_SAMPLE="16K").stderr == ""


def start_emulated(work, *steps, backend="glibc", **variables):
    preload = work.environment(backend)["LD_PRELOAD"]
    qemu = [installed("qemu-x86_64"), "-E", f"LD_PRELOAD={preload}"]
    return work.start(*qemu, program("holder"), *steps, LD_PRELOAD=None, **variables)


@on_both_builds
def test_qemu_gives_snapshots(work, backend):
    process = start_emulated(work, backend=backend, HELDMEM_EVERY="200ms", HELDMEM_AT_EXIT=1)
    process.ready().send_signal(signal.SIGUSR2)
    wait_until(lambda: work.snapshots("*signal") and work.snapshots("*periodic"), "snapshots")
    assert "runs under qemu-user" in heldmem("report", process.pid, check=False).stderr
    assert process.finish() == ""
    for reason in ("signal", "periodic", "exit"):
        check_holder(Report(work.snapshots(f"*{reason}")[-1]))


def test_qemu_is_known_after_a_relative_program_leaves_its_folder(work):
    shutil.copy(program("holder"), work.folder)
    qemu = [installed("qemu-x86_64"), "-E", f"LD_PRELOAD={work.library}"]
    work.run(*qemu, "./holder", "chdir", "raise", "quit", LD_PRELOAD=None)
    check_holder(Report(work.snapshots("*signal")[0]))


def test_qemu_survives_a_snapshot_in_the_child_of_threads(work):
    process = start_emulated(work, "idle", "threads", "fork", "raise", "quit")
    assert process.finish() == ""
    assert Report(work.snapshots("*signal")[0]).total("child_leak") == 32 * MIB
