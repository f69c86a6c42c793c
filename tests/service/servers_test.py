"""Debian's gunicorn, nginx and PostgreSQL, each as one service."""

import os
import socket
import time

import pytest
from harness import MIB, NOBODY, installed, system_file, wait_until
from service.namespace import Namespace, pids_of, verdict_of

APPLICATION = """
import gc, os
PRICES = {str(n): [n] for n in range(200_000)}
KEPT = []
def application(request, respond):
    if request["PATH_INFO"] == "/keep": KEPT.append(b"x" * 100_000)
    if request["PATH_INFO"] == "/read": sum(len(key) + row[0] for key, row in PRICES.items())
    respond("200 OK", [])
    return [str(os.getpid()).encode()]
"""


def get(path, target):
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(path))
        connection.sendall(f"GET {target} HTTP/1.0\r\n\r\n".encode())
        return connection.makefile("rb").read().rpartition(b"\n")[2]


def settled(inside, *scope):
    """The report, once the youngest process is old enough to be judged."""
    return wait_until(
        lambda: inside.json("report", *scope),
        "a verdict",
        lambda report: report["verdict"]["cause"] != "too_early",
    )


def assert_pss_is_the_kernels(inside, report):
    assert {process["state"] for process in report["service"]["processes"]} == {"answered"}
    pids = pids_of(report)
    # The shares of libraries change whenever another process on the machine maps them.
    wait_until(
        lambda: (inside.json("report", "--tree", min(pids))["service"]["pss"], inside.pss(pids)),
        "the kernel's PSS",
        lambda both: both[0] == pytest.approx(both[1], rel=0.05),
    )


def test_gunicorn(work):
    inside, path = Namespace(work), work.folder / "socket"
    (work.folder / "shop.py").write_text(APPLICATION)
    master = inside.start(installed("gunicorn"), "--preload", "-w3", "-b", f"unix:{path}", "shop")
    wait_until(lambda: inside.output_of(master).count("Booting worker") == 3, "the workers")
    readers = set()
    wait_until(lambda: readers.add(get(path, "/read")) or len(readers) > 1, "two workers to read")
    report = inside.json("report", "--tree", master)
    assert_pss_is_the_kernels(inside, report)
    [copies] = [each for each in report["findings"] if each["cause"] == "copy_on_write"]
    assert copies["name"]
    assert "gc.freeze()" in copies["next_step"]

    for _ in range(500):
        get(path, "/keep")
        time.sleep(0.01)
    assert verdict_of(inside.json("report", "--tree", master))[:2] == ("leak", "malloc")


def test_nginx_whose_workers_change_their_user(work):
    inside, path = Namespace(work), work.folder / "socket"
    work.folder.chmod(0o755)
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    (work.folder / "nginx.conf").write_text(
        "daemon off; worker_processes 3; pid nginx.pid; events {} http { access_log off;"
        + "".join(f"{kind}_temp_path t;" for kind in kinds)
        + f"server {{ listen unix:{path}; return 200 hello; }} }}"
    )
    inside.start(installed("nginx"), "-p", work.folder, "-c", "nginx.conf", "-e", "error.log")
    wait_until(path.exists, "nginx")
    assert get(path, "/") == b"hello"
    report = settled(inside, "--name", "nginx")
    assert len(pids_of(report)) == 4
    assert_pss_is_the_kernels(inside, report)
    assert report["verdict"]["kind"] == "steady"


def test_postgresql_counts_its_shared_buffers_once(work):
    tools = system_file("/usr/lib/postgresql/15/bin/initdb").parent
    inside, data = Namespace(work), work.folder / "data"
    work.share()
    data.mkdir(0o700)
    os.chown(data, NOBODY, NOBODY)
    as_nobody = [installed("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    inside.run(*as_nobody, tools / "initdb", "--no-sync", "-U", "shop", data)
    master = inside.start(
        *[*as_nobody, tools / "postgres", "-D", data, "-k", data, "-h", "", "-F"],
        LD_PRELOAD=work.folder / "tree/lib/libheldmem.so",
    )
    wait_until(lambda: "ready to accept" in inside.output_of(master), "PostgreSQL")
    psql = [tools / "psql", "-h", data, "-U", "shop", "postgres", "-c"]
    inside.run(
        *psql, "CREATE UNLOGGED TABLE t AS SELECT repeat('x', 1000) FROM generate_series(1, 25000)"
    )
    read = ["SELECT count(*) FROM t", "-c", "SELECT pg_sleep(999)"]
    clients = [inside.start(*psql, *read, LD_PRELOAD=None) for _ in range(4)]
    wait_until(lambda: all("25000" in inside.output_of(pid) for pid in clients), "the clients")

    report = inside.json("report", "--tree", master)
    assert_pss_is_the_kernels(inside, report)
    processes = report["service"]["processes"]
    assert len(processes) >= 10
    assert (
        sum(each["private"] + each["shared"] for each in processes) > 2 * report["service"]["pss"]
    )
    assert report["service"]["pss"] > 30 * MIB
    assert report["verdict"]["kind"] != "leak"
