"""A master and its workers get one report, in which each page and each block counts once."""

import re
import sys

import pytest
from harness import HELDMEM, MIB, Report, program, wait_until, wide
from service.namespace import PREFORK, Namespace, pids_of, verdict_of

TABLE = 16384 * 4080
LEAK = ("leak", "malloc", "log_order")


@pytest.fixture
def inside(work):
    return Namespace(work)


def start(inside, scene, workers=4, seconds=4, **variables):
    return inside.start(PREFORK, scene, workers, seconds, **variables)


def ready(inside, pid):
    wait_until(lambda: "ready" in inside.output_of(pid), "the master")
    return pid


def held_by(report, function):
    return sum(stack["bytes"] for stack in report["stacks"] if function in stack["frames"])


def test_the_verdict_says_which_workers_grow(inside):
    one, every, drips = (
        start(inside, "one_leaks"),
        start(inside, "all_leak"),
        start(inside, "all_drip", 20, HELDMEM_SAMPLE="64K"),
    )
    report = inside.json("report", "--tree", ready(inside, one))
    assert verdict_of(report) == LEAK
    assert report["verdict"]["pids"] == [pids_of(report)[3]]
    kinds = [process["verdict"]["kind"] for process in report["service"]["processes"]]
    assert kinds == ["steady"] * 3 + ["leak", "steady"]

    alone = " ".join(inside.heldmem("report", one).stdout.split())
    assert "Steady" in alone
    assert "4 profiled descendants, which hold" in alone
    assert f"heldmem report --tree {one}" in alone

    report = inside.json("report", "--tree", ready(inside, every))
    assert verdict_of(report) == LEAK
    assert "all 4 workers" in report["verdict"]["headline"]
    assert verdict_of(inside.json("report", "--tree", ready(inside, drips))) == LEAK


@pytest.mark.parametrize("backend", ["glibc", wide("jemalloc"), wide("mimalloc")])
def test_pages_and_inherited_blocks_count_once(inside, backend):
    master = ready(
        inside, start(inside, "caches", seconds=3, backend=backend, HELDMEM_SAMPLE="all")
    )
    report = inside.json("report", "--tree", master)
    assert report["service"]["pss"] == pytest.approx(inside.pss(pids_of(report)), rel=0.02)
    assert held_by(report, "load_prices") == TABLE
    assert held_by(report, "open_cache") == 4 * 8 * MIB
    assert report["findings"] == []
    assert report["peak"]["bytes"] < TABLE + 40 * MIB

    # Without their parent, and from files.
    workers = pids_of(report)[1:]
    assert held_by(inside.json("report", *workers), "load_prices") == TABLE
    paths = inside.heldmem("snapshot", "--name", "prefork").stdout.split()
    assert len(paths) == 5
    saved = inside.json("report", inside.work.snapshot_folder)
    assert held_by(saved, "load_prices") == TABLE
    assert saved["service"]["pss"] == pytest.approx(report["service"]["pss"], rel=0.1)


def test_workers_that_write_to_what_they_inherited_or_pile_up(inside):
    writes, piles = start(inside, "writes"), start(inside, "piles", 0)
    report = inside.json("report", "--tree", ready(inside, writes))
    assert verdict_of(report) == ("outside_malloc", "copy_on_write", "load_prices")
    assert report["verdict"]["bytes"] == pytest.approx(4 * TABLE, rel=0.25)
    report = inside.json("report", "--tree", ready(inside, piles))
    assert verdict_of(report) == ("leak", "processes", "prefork")


def test_recycled_workers_show_their_leak_and_a_folder_its_trend(work, inside):
    first = ready(inside, start(inside, "recycled", 2, HELDMEM_EVERY="0.5s"))
    inside.run("kill", "-9", first)
    master = ready(inside, start(inside, "recycled", 2, HELDMEM_EVERY="0.5s"))
    inside.run("kill", "-9", master)
    report = inside.json("report", work.snapshot_folder)
    assert verdict_of(report) == LEAK
    states = [process["state"] for process in report["service"]["processes"]]
    assert states == ["answered", "ended", "ended", "answered", "answered"]
    assert pids_of(report)[0] == master
    times = [point["time_millis"] for point in report["trend"]["snapshots"]]
    assert times[-1] - times[0] > 7000
    sites = {site["name"]: site["bytes"] for site in report["trend"]["sites"]}
    assert max(sites["log_order"]) > 10 * MIB


def test_ps_lists_a_tree_and_asks_nobody_else(work, inside):
    master = start(inside, "one_leaks")
    # Signal 32 would end it.
    hoard = "import time; block = b'x' * (100 << 20); print('ready', flush=True); time.sleep(999)"
    bare = ready(inside, inside.start(sys.executable, "-c", hoard, LD_PRELOAD=None))
    ready(inside, master)
    listed = inside.json("ps")
    assert [process["parent_pid"] for process in listed["processes"]] == [1] + [master] * 4
    assert [process["pid"] for process in listed["not_profiled"]] == [bare]
    text = inside.heldmem("ps").stdout
    assert re.search(r"\+[\d.]+ MiB/s +leak +└ prefork: log_order", text), text
    assert "heldmem env" in text.partition("Large, and not profiled")[2]
    inside.run("kill", "-0", bare)


def test_a_worker_that_is_stopped_is_listed_and_is_no_all_clear(inside):
    master = ready(inside, start(inside, "caches", seconds=3))
    before = inside.json("report", "--tree", master)
    assert before["verdict"]["kind"] == "steady"
    stopped = pids_of(before)[1:3]
    inside.run("kill", "-STOP", *stopped)
    report = inside.json("report", "--tree", master)
    states = [process["state"] for process in report["service"]["processes"]]
    assert states == ["answered", "stopped", "stopped", "answered", "answered"]
    assert verdict_of(report)[:2] == ("unknown", "figures_missing")
    trimmed = inside.heldmem("trim", "--tree", master, check=False)
    assert (trimmed.returncode, trimmed.stderr.count("is stopped")) == (1, 2)
    assert "came back" in trimmed.stdout


def test_a_worker_that_cannot_answer_holds_up_no_other(inside):
    master = ready(inside, start(inside, "stuck", seconds=3))
    report = inside.json("report", "--timeout=2s", "--tree", master)
    states = [process["state"] for process in report["service"]["processes"]]
    assert sorted(states) == ["answered"] * 4 + ["no_answer"] * 2
    assert verdict_of(report)[:2] == ("unknown", "figures_missing")


def test_a_folder_of_a_launcher_and_one_program_is_about_the_program(work):
    work.run("bash", "-c", f"{program('memory')} steady 1024 </dev/null; true", HELDMEM_AT_EXIT=1)
    assert len(work.snapshots()) == 2
    report = Report(work.snapshot_folder)
    assert (report["service"], report["process"]["program"]) == (None, "memory")


def test_the_parts_of_a_cgroup_add_up(work, cgroups):
    cgroups[1].limit(1024 * MIB)
    inside = Namespace(work, cgroups[1])
    bare = ready(inside, start(inside, "idle", 0, 0, LD_PRELOAD=None))
    master = ready(inside, start(inside, "caches", seconds=3))
    report = inside.json("report", "--cgroup", master)
    charged = report["service"]["charged"]
    assert sum(charged.values()) == report["cgroup"]["usage"]
    usage = int((cgroups[1].folder / "memory.usage_in_bytes").read_text())
    assert sum(charged.values()) == pytest.approx(usage, rel=0.1)
    assert charged["profiled"] == pytest.approx(TABLE + 32 * MIB, rel=0.1)
    assert charged["not_profiled"] == pytest.approx(TABLE, rel=0.15)
    assert charged["unexplained"] < 0.1 * usage
    assert (verdict_of(report)[1], report["verdict"]["pids"]) == ("figures_missing", [bare])


def test_a_folder_after_a_kill_and_a_run_end_with_the_service(work, cgroups):
    cgroups[1].limit(200 * MIB)
    command = [HELDMEM, "run", "--", PREFORK, "runaway", 4, 99]
    result = work.run(*command, options={"preexec_fn": cgroups[1].enter}, LD_PRELOAD=None)
    assert re.search(r"Likely leak in prefork \(pid \d+\).*log_order", result.stderr), result.stderr
    report = Report(work.snapshot_folder)
    assert verdict_of(report) == LEAK
    assert len(pids_of(report)) >= 2


def test_a_run_sees_the_workers_that_left_by_exit(work):
    command = [HELDMEM, "run", "--", "timeout", 4, PREFORK, "recycled", 2, 99]
    errors = work.run(*command, LD_PRELOAD=None).stderr
    assert re.search(r"Likely leak in .*prefork.*log_order", errors), errors


@pytest.mark.parametrize(("workers", "room"), [(100, 4), wide(500, 8), wide(500, 48)])
def test_asking_many_workers_never_brings_the_limit(work, cgroups, workers, room):
    cgroup = cgroups[1]
    inside = Namespace(work, cgroup)
    master = ready(inside, start(inside, "idle", workers, 1))
    usage = int((cgroup.folder / "memory.usage_in_bytes").read_text())
    cgroup.limit(usage + (16 + room) * MIB)
    for _ in range(3):
        report = inside.json("report", "--tree", master)
        assert len(pids_of(report)) == workers + 1
    assert (cgroup.folder / "memory.failcnt").read_text() == "0\n"


def test_mistakes_are_named(inside):
    for arguments, status, words in [
        (["--name", "nobody"], 1, "no process is named nobody"),
        (["--tree", 1], 1, "no process in the tree of pid 1 is profiled"),
        (["--cgroup", 4000], 1, "no such process"),
        (["--tree", 1, 1], 2, "does not go with"),
        (["--tree", 1, "--name", "sh"], 2, "give one of"),
        ([], 2, "is required"),
    ]:
        for command in ["report", "snapshot", "trim"]:
            result = inside.heldmem(command, *arguments, check=False)
            assert result.returncode == status, result.stderr
            assert words in result.stderr
    assert "No process that you may ask is profiled" in inside.heldmem("ps").stdout
