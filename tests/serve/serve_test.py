"""`heldmem serve`, with real clients on loopback."""

import contextlib
import re
import select
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import (
    MIB,
    RUNFILES,
    Report,
    external,
    heldmem,
    installed,
    wait_until,
)
from java.jdks import java
from serving import HOLDER, OFTEN, Container, fetch, hold, serve, tool


def test_metrics_agree_with_the_report_and_pass_promtool(work, backend):
    odd_name = work.folder / 'a"b\\c\nd'
    odd_name.symlink_to(HOLDER)
    target = hold(work, odd_name, backend=backend, HELDMEM_LIMIT="1G")
    server = serve(work, target.pid)
    text = server.metrics()
    tool(work, installed("promtool"), "check", "metrics", stdin=text)

    report = Report(target.pid)
    assert server.values("held_bytes", text, pid=target.pid) == [report["held"]["bytes"]]
    assert server.values("site_held_bytes", text, site="leak") == [16 * MIB]
    assert sum(server.values("site_held_bytes", text)) == report["held"]["bytes"]
    assert [sum(server.values("resident_part_bytes", text))] == server.values(
        "resident_bytes", text
    )
    assert server.values("limit_bytes", text, effect="none") == [report["limit"]] == [1024 * MIB]
    assert server.values("limit_used_bytes", text) == [pytest.approx(report["limit_used"], abs=MIB)]
    assert server.values("arenas", text) == [len(report["arenas"])]
    assert 0 <= server.values("fragmentation_ratio", text)[0] <= 1
    assert server.values("info", text, backend=backend) == [1]
    assert not work.snapshot_folder.exists()
    assert not any(
        "socket" in str(fd.readlink()) for fd in Path(f"/proc/{target.pid}/fd").iterdir()
    )


def test_a_jvm_has_metrics_of_its_budget(work):
    target = work.start(*java(21, "Scenes", "loaders", 10)).ready()
    server = serve(work, target.pid)
    text = server.metrics()
    tool(work, installed("promtool"), "check", "metrics", stdin=text)
    assert server.values("jvm_part_max_bytes", text, part="java_heap") == [256 * MIB]
    assert server.values("jvm_part_bytes", text, part="metaspace")[0] > 0
    assert server.values("jvm_full_heap_bytes", text)[0] > 256 * MIB
    assert server.values("jvm_class_loaders", text) == [33]


def test_a_tree_has_metrics_as_a_service(work):
    master = work.start((RUNFILES / "tests/service/prefork").resolve(), "one_leaks", 4, 3).ready()
    server = serve(work, "--tree", master.pid)
    text = server.metrics()
    tool(work, installed("promtool"), "check", "metrics", stdin=text)
    assert server.values("service_verdict", text, kind="leak") == [1]
    assert len(server.values("pss_bytes", text)) == 5
    assert [sum(server.values("pss_bytes", text))] == server.values("service_pss_bytes", text)
    assert server.values("service_held_bytes", text)[0] < sum(server.values("held_bytes", text)) / 2


def test_pprof_fetches_one_process_or_their_sum(work):
    first, second = hold(work), hold(work)
    server = serve(work, first.pid, second.pid)
    url = f"http://127.0.0.1:{server.port}/debug/pprof"
    for path, kind, size in [
        ("heap", "inuse_space", 32),
        (f"heap?pid={second.pid}", "inuse_space", 16),
        (f"allocs?target={first.pid}", "alloc_space", 16),
    ]:
        top = tool(work, external("pprof/pprof"), "-top", "-unit=MB", f"{url}/{path}")
        assert f"Type: {kind}" in top
        assert re.search(rf" {size}MB +\S+% +leak$", top, re.M), top
    (work.folder / "heap.pb.gz").write_bytes(server.get(f"/debug/pprof/heap?pid={first.pid}"))
    assert Report(work.folder / "heap.pb.gz").total("leak") == 16 * MIB
    for query, status in [("pid=0", 404), ("view=x", 400), ("seconds=5", 400), ("gc=1", 200)]:
        assert fetch(server.port, f"/debug/pprof/heap?{query}")[0] == status


def test_a_flood_of_scrapes_reaches_the_target_once(work):
    target = hold(work)
    server = serve(work, "--interval=1h", target.pid)
    with ThreadPoolExecutor(20) as pool:
        bodies = list(pool.map(server.get, ["/metrics", "/debug/pprof/heap"] * 100))
    assert server.values("requests_total") == [1]
    # Each snapshot has its time inside.
    assert len(set(bodies[1::2])) == 1


def test_a_target_that_does_not_answer_is_down_and_the_other_stands(work):
    stopped, running = hold(work), hold(work)
    server = serve(work, OFTEN, stopped.pid, running.pid)
    stopped.send_signal(signal.SIGSTOP)
    wait_until(lambda: server.values("up") == [0, 1], "it to be down")
    assert server.values("held_bytes", pid=stopped.pid) == []
    # A request that the stop cut into fails in other words.
    path = f"/debug/pprof/heap?pid={stopped.pid}"
    status, _ = wait_until(lambda: fetch(server.port, path), "why", lambda r: b"is stopped" in r[1])
    assert status == 503
    stopped.send_signal(signal.SIGCONT)
    wait_until(lambda: server.values("up") == [1, 1], "it to be up")


def test_a_pid_is_followed_to_its_successor_and_not_to_a_twin(work):
    container = Container(work)
    first = container.hold()
    container.hold()
    time.sleep(0.02)  # Start times are in hundredths of a second.
    server = container.serve(first)
    for restarts in [1, 2]:
        assert server.values("held_bytes", pid=first)
        container.kill(first)
        container.hold(profiled=False)
        wait_until(lambda: server.values("up") == [0], "it to be down")
        assert server.values("held_bytes") == []
        assert fetch(server.port, "/debug/pprof/heap")[0] == 503
        first = container.hold()
        wait_until(lambda pid=first: server.values("held_bytes", pid=pid), "the successor")
        assert server.values("restarts_total") == [restarts]


def test_a_name_stands_for_every_profiled_process_that_has_it(work):
    container = Container(work)
    server = container.serve("--name", "holder")
    assert server.values("up") == [0]
    container.hold(profiled=False)
    pids = [container.hold(), container.hold()]
    wait_until(lambda: len(server.values("held_bytes")) == 2, "both")
    container.kill(pids[0])
    wait_until(lambda: server.values("processes") == [1], "one")
    assert server.values("held_bytes", pid=pids[1])


def test_a_pid_file_is_read_again(work):
    server = serve(work, OFTEN, "--pid-file=pid")
    assert server.values("up") == [0]
    for target in [hold(work), hold(work)]:
        (work.folder / "new").write_text(f" {target.pid}\r\nmore\n")
        (work.folder / "new").rename(work.folder / "pid")
        wait_until(lambda pid=target.pid: server.values("held_bytes", pid=pid), "its figures")
    assert server.values("restarts_total") == [1]


def test_it_is_read_only(work):
    server = serve(work, hold(work).pid)
    for method in ["POST", "PUT", "DELETE"]:
        assert fetch(server.port, "/metrics", method)[0] == 405
    assert fetch(server.port, "/metrics", "HEAD") == (200, b"")
    assert fetch(server.port, "/nothing")[0] == 404
    assert fetch(server.port, "/metrics", headers={"Range": "bytes=0-9,0-9"})[0] == 200


def test_slow_clients_are_cut_off_and_hold_nobody_up(work):
    server = serve(work, hold(work).pid)
    with contextlib.ExitStack() as stack:
        silent = [stack.enter_context(server.connect()) for _ in range(50)]
        dripping = stack.enter_context(server.connect())
        dripping.sendall(b"GET /metrics HTTP/1.1\r\nX: ")
        assert server.values("up") == [1]

        def is_cut_off():
            with contextlib.suppress(ConnectionError):
                dripping.sendall(b"x")
            return select.select([dripping], [], [], 0.1)[0]

        wait_until(is_cut_off, "the end of the request")
        assert [each.recv(1) for each in silent] == [b""] * 50


@pytest.mark.parametrize(
    "start",
    [b"GET /", b"GET / HTTP/1.1\r\nX: ", b"GET / HTTP/1.1\r\nContent-Length: 999999999\r\n\r\n"],
)
def test_an_oversized_request_is_cut_off(work, start):
    server = serve(work, hold(work).pid)
    with server.connect() as connection, pytest.raises(ConnectionError):
        connection.sendall(start + b"x" * 64 * MIB)
    assert server.values("up") == [1]


def test_bad_arguments_are_refused(work):
    target = hold(work)
    plain = hold(work, LD_PRELOAD=None)
    taken = serve(work, target.pid).port
    for arguments, message in [
        (["java"], "expected a process id"),
        (["--listen=nowhere", target.pid], "expected a port"),
        (["--top=1000", target.pid], "from 0 to 100"),
        ([plain.pid], "not running under the heldmem preload"),
        ([f"--listen={taken}", target.pid], "Address already in use"),
    ]:
        result = heldmem("serve", *arguments, check=False)
        assert result.returncode != 0
        assert message in result.stderr
