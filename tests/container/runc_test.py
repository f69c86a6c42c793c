"""The kernel kills a container for memory, and its volume says why."""

import json
import shutil
from pathlib import Path

import pytest
from container.runc import GROWER, KILLED, LIMIT, make_container
from harness import MIB, NOBODY, RUNFILES, Report, external, heldmem, installed, require_root

INSIDE = "/opt/heldmem/bin/heldmem"


@pytest.fixture
def container(work):
    with make_container(work) as made:
        yield made


def assert_blames(snapshot, function):
    report = Report(snapshot)
    assert function in report["stacks"][0]["frames"]
    assert report.total(function) >= 0.7 * LIMIT


@pytest.mark.parametrize(
    ("step", "cgroup_namespace"), [("leak=1000", True), ("threads=8", True), ("threads=2", False)]
)
def test_a_leak_at_full_speed_is_blamed(work, container, step, cgroup_namespace):
    result = container.run("/grower", step, cgroup_namespace=cgroup_namespace)
    assert (result.returncode, result.stderr) == (KILLED, "")
    assert set(container.volume.iterdir()) == set(work.snapshots("grower-1-*-limit"))
    assert_blames(work.snapshots()[-1], "leak")


def test_an_inflater_leak_is_blamed_on_its_method(work, container):
    # The JDK finds zlib and the C++ runtime two folders above its own.
    container.binds["/jdk/lib"] = (external("toolchain/lib/jvm/bin/java").parents[2], False)
    javac = external("toolchain/lib/jvm/bin/java").with_name("javac")
    source = RUNFILES / "tests/container/Unclosed.java"
    assert work.run(javac, "-d", container.root, source, LD_PRELOAD=None).returncode == 0
    # The JVM's own memory leaves the leak too little above the bound for the default's error.
    container.variables["HELDMEM_SAMPLE"] = "64K"
    result = container.run("/jdk/lib/jvm/bin/java", "-Xmx16m", "-XX:+UseSerialGC", "Unclosed")
    assert (result.returncode, result.stderr) == (KILLED, "")
    assert_blames(work.snapshots("java-1-*-limit")[-1], "Unclosed.decode")


def test_a_restart_keeps_the_old_files(work, container):
    assert container.run("/grower", "spike=1000").returncode == KILLED
    before = {path: path.read_bytes() for path in work.snapshots()}
    assert container.run("/grower", "leak=1000").returncode == KILLED
    assert before == {path: path.read_bytes() for path in before}
    assert_blames(max(before), "spike")
    latest = Report(container.volume)
    assert latest.total("leak") >= 0.7 * LIMIT
    assert not latest.under("spike")


def test_commands_take_a_pid_from_either_side(work, container):
    process = container.start("/grower", "generated=64", "ready", writable_tmp=True).ready()
    pid = container.host_pid()
    assert pid != 1
    inside = json.loads(container.exec(INSIDE, "report", "--format=json", 1))
    for report in inside, Report(pid):
        assert report["stacks"][0]["frames"][:2] == ["leak", "generated_code"]
        assert report["stacks"][0]["bytes"] == pytest.approx(64 * MIB, rel=0.45)

    from_inside = Path(container.exec(INSIDE, "snapshot", 1).strip())
    from_outside = Path(heldmem("snapshot", pid).stdout.strip())
    assert from_inside.parent == Path("/snapshots")
    assert from_outside.samefile(container.volume / from_outside.name)
    assert [path.name for path in work.snapshots()] == [from_inside.name, from_outside.name]

    for output in container.exec(INSIDE, "trim", 1), heldmem("trim", pid).stdout:
        assert "MiB" in output
    assert process.tell().finish() == ""


def test_a_read_only_container_without_a_volume_is_reported_on(container):
    del container.variables["HELDMEM_DIR"], container.binds["/snapshots"]
    container.start("/grower", "leak=64", "ready").ready()
    assert Report(container.host_pid()).total("leak") > 32 * MIB
    refusal = heldmem("snapshot", container.host_pid(), check=False)
    assert refusal.returncode == 1
    assert "cannot create /tmp/heldmem-" in refusal.stderr


def test_the_owner_of_a_rootless_container_reaches_it(work):
    require_root()
    [grower] = work.share(GROWER)
    nobody = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
    unshare = [installed("unshare"), "--map-root-user", "--net"]
    preload = f"LD_PRELOAD={work.folder}/tree/lib/libheldmem.so"
    command = [*unshare, shutil.which("env"), preload, grower, "leak=64", "ready"]
    process = work.start(*command, options=nobody, LD_PRELOAD=None).ready()
    shared = work.folder / "tree/bin/heldmem"
    assert "leak < main" in heldmem("report", process.pid, command=shared, **nobody).stdout
