"""What an attached process reports, and what is refused."""

import ctypes
import os
import shutil
import time
from pathlib import Path

import pytest
from attach.attaching import (
    OBEDIENT,
    OLDER,
    PLUGIN,
    attach,
    obedient,
    on_every_allocator,
    order,
    outward_state,
    start_bare,
)
from container.runc import make_container
from harness import (
    MIB,
    NOBODY,
    Report,
    heldmem,
    installed,
    require_root,
    under_loader,
    wait_until,
)
from service.namespace import Namespace, pids_of


@on_every_allocator
def test_stacks_cover_what_came_since(work, backend):
    process = obedient(work, "keep 64", backend=backend)
    attach(work, process.pid, "--sample=all")
    order(process, "keep 24", "open 8", "map 4", "drop 8")
    report = Report(process.pid)
    assert report["process"]["attached"] and report["backend"] in backend
    assert report.total("keep") == 16 * MIB
    assert report.total("plugin_make") == 8 * MIB
    assert Report(process.pid, "--view=mapped").total("map") == 4 * MIB
    assert report["verdict"]["kind"] != "outside_malloc"
    if backend == "system-mimalloc":  # It does not say what is free.
        assert report.total(OLDER) > 60 * MIB and "gave no figures" in report["warnings"][0]
        return
    assert report.total(OLDER) == pytest.approx(64 * MIB, rel=0.05)

    order(process, "drop 48")
    report = Report(process.pid)
    assert report.total("keep") == 0
    assert report.total(OLDER) == pytest.approx(32 * MIB, rel=0.1)
    assert process.finish() == ""


@pytest.mark.parametrize("form", ["text", "json", "html", "collapsed"])
def test_every_format_shows_the_older_memory(work, form):
    process = obedient(work, "keep 16")
    attach(work, process.pid)
    assert OLDER in heldmem("report", f"--format={form}", process.pid).stdout


def test_replacing_older_blocks_is_no_leak(work):
    scenes = [["renew 2"], ["keep 1"], ["renew 3", "keep 1"]]
    processes = [obedient(work, "renew 128") for _ in scenes]
    for process in processes:
        attach(work, process.pid, "--sample=32K")
    for _ in range(40):
        time.sleep(0.1)
        for process, orders in zip(processes, scenes, strict=True):
            order(process, *orders)
    cache, leak, both = (Report(process.pid)["verdict"] for process in processes)
    assert cache["kind"] == "unknown" and "may only replace older ones" in cache["text"]
    assert (leak["kind"], leak["name"]) == ("leak", "keep")
    assert (both["kind"], both["name"], both["confidence"]) == ("leak", "keep", "low")


def test_retention_is_found_at_once_and_trimmed(work):
    process = obedient(work, "keep 256", "thin")
    attach(work, process.pid)
    assert Report(process.pid)["verdict"]["kind"] == "retention"
    heldmem("trim", process.pid)
    assert process.resident() < 50 * MIB


@on_every_allocator
def test_scan(work, backend):
    process = obedient(work, "keep 8", backend=backend)
    attach(work, process.pid, "--sample=all")
    order(process, "keep 4", "lose 2", "keep 1")
    report = Report(process.pid, "--view=lost")
    assert report["scan"]["outcome"] == "proved", report["scan"]["reason"]
    assert report.total("lose") == pytest.approx(2 * MIB, rel=0.03)
    assert report.total("keep") == 0


def test_periodic_snapshots_and_their_diff(work):
    process = obedient(work)
    attach(work, process.pid, "--every=20ms", "--sample=all")
    work.await_snapshots(1)
    first = shutil.copy(work.snapshots()[0], work.folder)
    order(process, "keep 8")
    work.await_snapshots(2)
    assert "keep < main" in heldmem("diff", first, work.snapshots()[-1]).stdout


def test_snapshot_near_the_limit(work, cgroups):
    cgroups[0].limit(128 * MIB)
    process = obedient(work, "keep 40", options={"preexec_fn": cgroups[0].enter})
    attach(work, process.pid)
    order(process, *["keep 4"] * 19)
    [snapshot, *_] = wait_until(lambda: work.snapshots("*limit"), "the limit's snapshot")
    assert Report(snapshot).total("keep") > 30 * MIB


@on_every_allocator
def test_detaching_puts_all_back_and_attaching_starts_afresh(work, backend):
    process = obedient(work, "keep 1", backend=backend)
    before = outward_state(process.pid)
    attach(work, process.pid, "--sample=all", "--every=10ms")
    order(process, "keep 8", "open 1")
    heldmem("detach", process.pid)
    wait_until(lambda: outward_state(process.pid), "the state from before", before.__eq__)
    assert "is not attached to" in heldmem("detach", process.pid, check=False).stderr

    order(process, "drop 8", "keep 2")
    attach(work, process.pid, "--sample=all")
    order(process, "keep 3", "open 1")
    report = Report(process.pid)
    assert (report.total("keep"), report.total("plugin_make")) == (3 * MIB, MIB)
    assert process.finish() == ""


@pytest.mark.parametrize("version", ["2.17", "2.28", "2.39"])
def test_other_glibcs(work, version):
    process = start_bare(work, *under_loader(version), OBEDIENT, PLUGIN).ready()
    for _ in range(2):
        attach(work, process.pid, "--sample=all")
        order(process, "keep 4", "open 1")
        report = Report(process.pid)
        assert (report.total("keep"), report.total("plugin_make")) == (4 * MIB, MIB)
        heldmem("detach", process.pid)
    assert process.finish() == ""


def test_report_never_attaches(work):
    process = obedient(work, "keep 32")
    result = heldmem("report", process.pid, check=False)
    assert result.returncode == 1 and f"heldmem attach {process.pid}" in result.stderr
    assert "from /proc alone" in result.stdout and "32 MiB" in result.stdout
    assert "libheldmem" not in Path(f"/proc/{process.pid}/maps").read_text()


def refusal(pid, *options, **keywords):
    maps = Path(f"/proc/{pid}/maps")
    before = maps.read_text(), outward_state(pid)
    result = heldmem("attach", *options, pid, check=False, **keywords)
    assert result.returncode == 1 and (maps.read_text(), outward_state(pid)) == before
    return result.stderr


def test_refuses_a_static_program(work):
    process = start_bare(work, installed("busybox"), "sh").tell("echo ready").ready()
    assert "static" in refusal(process.pid)


def test_refuses_a_traced_program(work):
    def be_traced():
        assert ctypes.CDLL(None).ptrace(0, 0, 0, 0) == 0

    process = start_bare(work, OBEDIENT, options={"preexec_fn": be_traced})
    os.waitid(os.P_PID, process.pid, os.WSTOPPED)
    assert "is already traced by pid" in refusal(process.pid)


def test_refuses_without_a_safe_moment(work):
    process = obedient(work, "deadlock")
    assert "no safe moment" in refusal(process.pid, "--timeout=500ms")


def test_refuses_a_filter_that_would_kill(work):
    process = obedient(work, "confine")
    assert "seccomp filter" in refusal(process.pid)
    assert order(process, "keep 1").finish() == ""


def test_goes_on_under_a_filter_that_would_not(work):
    require_root()
    process = obedient(work, "restrict")
    if "Seccomp:\t0" in Path("/proc/self/status").read_text():
        attach(work, process.pid)
    else:
        assert "--despite-seccomp" in refusal(process.pid)
        attach(work, process.pid, "--despite-seccomp")
    assert Report(process.pid)["process"]["attached"]


def test_refuses_another_user(work):
    require_root()
    work.share()
    process = obedient(work)
    message = refusal(process.pid, command=work.folder / "tree/bin/heldmem", user=NOBODY)
    assert "another user" in message and "CAP_SYS_PTRACE" in message


def test_refuses_a_second_library(work):
    process = work.start(OBEDIENT).ready()
    assert "has the preload already" in refusal(process.pid)
    assert "stays until it ends" in heldmem("detach", process.pid, check=False).stderr


@pytest.mark.parametrize("writable_tmp", [True, False])
def test_container_without_heldmem(work, writable_tmp):
    with make_container(work) as container:
        shutil.copy(OBEDIENT, container.root)
        del container.binds["/opt/heldmem"]
        container.variables = {}
        process = order(container.start("/obedient", writable_tmp=writable_tmp).ready(), "keep 8")
        pid = container.host_pid()
        heldmem("attach", "--sample=all", "--dir=/snapshots", "--every=50ms", pid)
        order(process, "keep 4")
        assert Report(pid).total("keep") == 4 * MIB
        work.await_snapshots(1)
        assert not list(Path(f"/proc/{pid}/root").glob("[td][me][pv]/libheldmem*"))
        heldmem("detach", pid)
        assert process.finish() == ""


def test_service_flags(work):
    namespace = Namespace(work)
    sleep = shutil.copy(installed("sleep"), work.folder / "napper")
    pids = [namespace.start(sleep, 1000, LD_PRELOAD=None) for _ in range(3)]
    for pid in pids:
        wait_until(
            lambda pid=pid: namespace.run("cat", f"/proc/{pid}/wchan").stdout,
            "sleep",
            lambda name: "sleep" in name,
        )
    assert namespace.heldmem("attach", "--name=napper").stdout.count("Attached to napper") == 3
    assert sorted(pids_of(namespace.json("report", "--name=napper"))) == pids
    assert namespace.heldmem("ps").stdout.count("napper") >= 3
    assert namespace.heldmem("detach", "--name=napper").stdout.count("Detached") == 3
    assert "napper" not in namespace.heldmem("ps", check=False).stdout
