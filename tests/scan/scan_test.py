"""`report --view lost`: what it finds, and what the program feels of it."""

import contextlib
import ctypes
import os
import pty
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import (
    BACKENDS,
    HELDMEM,
    IS_WIDE,
    MIB,
    RUNFILES,
    Report,
    heldmem,
    installed,
    on_both_builds,
    under_loader,
    wait_until,
    wide,
)

ROOTS = (RUNFILES / "tests/scan/roots").resolve()
HOSTS = (RUNFILES / "tests/scan/hosts").resolve()


def start_in_place(work, *command, **keywords):
    """At random addresses, a stale word points into a block of 40 MiB in 3% of runs."""
    no_randomising = 0x40000
    options = {"preexec_fn": lambda: ctypes.CDLL(None).personality(no_randomising)}
    return work.start(*command, options=options, **keywords).ready()


def scan(source):
    report = Report(source, "--view=lost", "--skip=MakeList")
    assert report["scan"]["outcome"] == "proved", report["scan"]["reason"]
    report.holders = {holder["name"]: holder for holder in report["scan"]["holders"]}
    return report


def assert_exactly_lost(report, truth):
    assert sum(site.startswith("lose_") for site in truth) == 6
    for site, (size, blocks) in truth.items():
        expected = (size, blocks) if site.startswith("lose_") else (0, 0)
        assert (site, report.total(site), report.total(site, "objects")) == (site, *expected)
    assert report["lost"]["bytes"] == sum(
        size for site, (size, _) in truth.items() if site.startswith("lose_")
    )


@on_both_builds
def test_every_kind_of_root(work, backend, build):
    process = start_in_place(work, ROOTS, 50, backend=backend, HELDMEM_SAMPLE="all")
    report = scan(process.pid)
    assert_exactly_lost(report, process.truth)
    roots = {
        name: holder["held_by"] for name, holder in report.holders.items() if holder["held_by"]
    }
    for site, kind, name in [
        ("keep_in_global", "global", "replies"),
        ("keep_unaligned", "global", "packed"),
        ("keep_orders", "global", "shop::book"),
        ("keep_on_stack", "thread", "roots"),
        ("keep_in_register", "thread", "roots"),
        ("keep_in_thread_local", "thread", "roots"),
        ("keep_in_shared", "shared_memory", None),
        ("keep_in_epoll", "kernel", None),
    ]:
        assert (site, roots[site]["kind"], roots[site]["name"]) == (site, kind, name)
    assert roots["keep_in_mapping"]["kind"] == "mapping"
    assert roots["keep_orders"]["chain"] == ["shop::Book from open_book"]
    assert report.holders["keep_orders"]["class"] == "shop::Order"
    assert process.finish() == ""


@pytest.mark.parametrize("version", ["2.17", wide("2.28"), "2.39"])
def test_other_glibcs(work, version):
    process = start_in_place(work, *under_loader(version), ROOTS, 50, HELDMEM_SAMPLE="all")
    assert_exactly_lost(scan(process.pid), process.truth)


@pytest.mark.parametrize("backend", [*BACKENDS, "system-jemalloc"])
def test_samples_are_followed_through_blocks_that_were_not(work, backend):
    process = start_in_place(work, ROOTS, 8000, backend=backend, HELDMEM_SAMPLE="32K")
    report = scan(process.pid)
    assert not report["scan"]["lacks_bounds"]
    for site, (size, _) in process.truth.items():
        assert (site, report.total(site)) == (
            site,
            pytest.approx(size * site.startswith("lose_"), rel=0.3),
        )


def test_allocator_without_bounds_proves_less_and_nothing_false(work):
    process = start_in_place(work, ROOTS, 8000, backend="system-mimalloc", HELDMEM_SAMPLE="32K")
    report = scan(process.pid)
    assert report["scan"]["lacks_bounds"]
    assert report.total("lose_each") == pytest.approx(8e6, rel=0.3)
    assert all(
        name.startswith("lose_")
        for name, holder in report.holders.items()
        if holder["lost"]["bytes"]
    )


def test_stripped_program_still_has_its_classes(work):
    stripped = work.folder / "stripped"
    subprocess.run([installed("strip"), "-o", stripped, ROOTS], check=True)
    process = start_in_place(work, stripped, 500, HELDMEM_SAMPLE="all")
    [orders] = [
        each for each in scan(process.pid).holders.values() if each["class"] == "shop::Order"
    ]
    assert orders["held_by"]["text"].startswith("through a global of stripped, then shop::Book")


def test_every_format_tells_lost_from_kept(work):
    process = work.start(HOSTS, "trickle").ready()
    assert Report(process.pid)["lost"] is None
    path = heldmem("snapshot", "--scan", process.pid).stdout.strip()
    text = " ".join(heldmem("report", "--view=lost", path).stdout.split())
    assert re.search(
        r"Lost: at least \d+ MiB ±\d+% from drop_reply. Nothing points to these blocks", text
    )
    assert re.search(
        r"Still reachable: \d+ MiB ±\d+% from remember_reply, through the global `replies`", text
    )
    report = scan(path)
    assert report["lost"]["low"] < 60e6 < report["lost"]["high"]
    verdict = report["verdict"]
    assert (verdict["kind"], verdict["name"], verdict["scan"]) == ("leak", "drop_reply", "lost")
    assert verdict["headline"].startswith("Proven leak")

    collapsed = heldmem("report", "--view=lost", "--format=collapsed", path).stdout
    assert "drop_reply" in collapsed and "remember_reply" not in collapsed
    assert "through the global `replies`" in heldmem("report", "--format=html", path).stdout
    heldmem("report", "--view=lost", "--format=pprof", "-o", work.folder / "again", path)
    assert scan(work.folder / "again")["scan"] == report["scan"]


def test_snapshot_without_a_scan_says_how_to_get_one(work):
    path = work.signal(work.start(HOSTS, "fill", 1).ready())
    result = heldmem("report", "--view=lost", path, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert "heldmem snapshot --scan" in result.stderr


def test_program_sees_no_signal_child_or_descriptor(work):
    process = work.start(HOSTS, "waits").ready()
    wait_until(
        lambda: len(os.listdir(f"/proc/{process.pid}/fd")), "its pollers", lambda count: count == 13
    )
    # A wait that began again in full after each scan would never end.
    os.set_blocking(process.stdout.fileno(), False)
    ended = ""
    while ended.count("waits") < 20:
        scan(process.pid)
        ended += (process.stdout.buffer.read() or b"").decode()
    os.set_blocking(process.stdout.fileno(), True)
    assert len(os.listdir(f"/proc/{process.pid}/fd")) == 13
    assert process.finish() == ""


def test_signal_of_its_own_still_ends_a_wait(work):
    process = work.start(HOSTS, "pause").ready()
    scan(process.pid)
    process.send_signal(signal.SIGUSR1)
    assert process.ready().finish() == ""


@on_both_builds
def test_busy_threads_lose_nothing(work, backend, build):
    process = work.start(HOSTS, "juggle", backend=backend, HELDMEM_SAMPLE="2K").ready()
    for _ in range(100 if IS_WIDE else 8):
        assert scan(process.pid)["lost"]["bytes"] == 0
    assert process.finish() == ""


@pytest.mark.parametrize(
    ("scene", "reason"),
    [("shared", "shared memory"), ("unforked", "MADV_DONTFORK"), ("confined", "seccomp")],
)
def test_roots_that_cannot_be_seen_prove_nothing(work, scene, reason):
    process = work.start(HOSTS, scene, 40).ready()
    report = Report(process.pid, "--view=lost")
    assert (report["lost"], report["scan"]["outcome"]) == (None, "no_proof")
    text = " ".join(heldmem("report", "--view=lost", process.pid).stdout.split())
    assert "No proof" in text and reason in text
    assert process.finish() == ""


def given_up(process):
    result = heldmem("report", "--view=lost", process.pid, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert process.finish() == ""
    return result.stderr


def test_thread_that_cannot_be_stopped(work):
    assert "blocks every signal" in given_up(work.start(HOSTS, "deaf").ready())


@pytest.mark.parametrize(
    ("scene", "limit", "reason"), [("fill", 330, "MiB of room"), ("rewrite", 450, "limit")]
)
def test_little_room_costs_the_scan_and_not_the_program(work, cgroups, scene, limit, reason):
    _, inner = cgroups
    inner.limit(limit * MIB)
    process = work.start(HOSTS, scene, 300, options={"preexec_fn": inner.enter}).ready()
    assert reason in given_up(process)


def copy_of(process):
    def children():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            return "".join((thread / "children").read_text() for thread in process.threads())

    return int(wait_until(children, "the copy"))


@pytest.mark.parametrize("ended", ["copy", "command", "program"])
def test_one_of_the_three_is_killed(work, ended):
    process = work.start(HOSTS, "fill", 400).ready()
    command = work.start(HELDMEM, "report", "--view=lost", process.pid, LD_PRELOAD=None)
    copy = copy_of(process)
    wait_until(Path(f"/proc/{copy}/oom_score_adj").read_text, "its score", "1000\n".__eq__)
    os.kill(copy, signal.SIGSTOP)
    os.kill({"copy": copy, "command": command.pid, "program": process.pid}[ended], signal.SIGKILL)

    def is_gone():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            return ") Z " in Path(f"/proc/{copy}/stat").read_text()
        return True

    wait_until(is_gone, "the copy's end")
    assert command.wait() != 0
    assert ended != "copy" or "the copy was killed" in command.stderr.read()
    assert ended == "program" or process.finish() == ""


def test_progress_on_a_terminal(work):
    process = work.start(HOSTS, "fill", 1).ready()
    master, slave = pty.openpty()
    subprocess.run(
        [HELDMEM, "report", "--view=lost", str(process.pid)],
        stdout=subprocess.DEVNULL,
        stderr=slave,
        check=True,
    )
    assert b"Scanning a copy of process" in os.read(master, 1000)
