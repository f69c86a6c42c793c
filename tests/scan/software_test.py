"""Healthy real programs, with every block recorded: none may be called lost."""

import subprocess
import sys
import urllib.request

import pytest
from harness import (
    HELDMEM,
    RUNFILES,
    Report,
    external,
    heldmem,
    installed,
    wide,
)
from servers import start_nginx, start_redis


def lost_stacks(pid):
    report = Report(pid, "--view=lost")
    assert report["scan"]["outcome"] == "proved", report["scan"]["reason"]
    assert not report["scan"]["lacks_bounds"]
    return report["stacks"]


def test_redis(work, backend):
    server, port = start_redis(work, backend=backend, HELDMEM_SAMPLE="all")
    load = ["-p", port, "-n", 3000, "-r", 5000, "-P", 10, "-t", "set,lpush,hset,zadd,sadd"]
    work.run(installed("redis-benchmark"), *load, LD_PRELOAD=None)
    work.run(
        installed("redis-cli"),
        "-p",
        port,
        "eval",
        "return redis.call('xadd','s','*','a',1)",
        0,
        LD_PRELOAD=None,
    )
    work.start(
        installed("redis-benchmark"),
        *load,
        "-l",
        LD_PRELOAD=None,
        options={"stdout": subprocess.DEVNULL},
    )
    for _ in range(3):
        assert lost_stacks(server.pid) == []


def test_nginx(work):
    master, port = start_nginx(work, HELDMEM_SAMPLE="all")
    assert (
        urllib.request.build_opener(urllib.request.ProxyHandler({}))
        .open(f"http://127.0.0.1:{port}/")
        .read()
        == b"ok"
    )
    worker = int((master.threads()[0] / "children").read_text())
    # It copies the environment to make room for its title, and keeps no pointer to a copy.
    for pid in master.pid, worker:
        assert [
            stack["frames"]
            for stack in lost_stacks(pid)
            if "ngx_init_setproctitle" not in stack["frames"]
        ] == []


def test_sqlite(work):
    script = "CREATE TABLE t AS SELECT value, hex(value) h FROM generate_series(1, 20000);"
    script += "CREATE INDEX i ON t(h);"
    shell = (
        work.start(installed("sqlite3"), HELDMEM_SAMPLE="all")
        .tell(script + "SELECT 'ready';")
        .ready()
    )
    assert lost_stacks(shell.pid) == []
    assert (
        work.run(
            HELDMEM, "check", installed("sqlite3"), ":memory:", script, LD_PRELOAD=None
        ).returncode
        == 0
    )


PYTHON = """
import asyncio, ctypes, decimal, json, sqlite3, ssl, sys, threading
kept = [json.loads('{"a": [1.5, "%d"]}' % n) for n in range(5000)]
kept += ssl.create_default_context(), sqlite3.connect("")
threading.Thread(target=threading.Event().wait, daemon=True).start()
asyncio.run(asyncio.sleep(0))
def lose():
    ctypes.CDLL(None).malloc(12345)
for _ in range(int(sys.argv[1])): lose()
print("ready", flush=True)
sys.stdin.read()
"""


def test_python(work):
    process = work.start(sys.executable, "-c", PYTHON, 100, HELDMEM_SAMPLE="all").ready()
    [stack] = lost_stacks(process.pid)
    assert "lose" in stack["frames"] and stack["objects"] in range(95, 101)
    result = work.run(HELDMEM, "check", sys.executable, "-c", PYTHON, 0, LD_PRELOAD=None)
    assert result.returncode == 0, result.stderr


def start_java(work, collector):
    command = [
        external("toolchain/lib/jvm/bin/java"),
        "-Xmx64m",
        f"-XX:+Use{collector}GC",
        RUNFILES / "tests/scan/Service.java",
    ]
    return work.start(*command, HELDMEM_SAMPLE="all").ready()


@pytest.mark.parametrize("collector", ["G1", wide("Serial"), wide("Parallel"), wide("Shenandoah")])
def test_jvm(work, collector):
    process = start_java(work, collector)
    stacks = lost_stacks(process.pid)
    own = [
        stack for stack in stacks if any(frame.startswith("Service.") for frame in stack["frames"])
    ]
    assert all("Service.loseBlock" in stack["frames"] for stack in own)
    assert sum(stack["objects"] for stack in own) in range(450, 501)
    assert sum(stack["bytes"] for stack in stacks if stack not in own) < 20_000
    text = " ".join(heldmem("report", "--view=lost", process.pid).stdout.split())
    assert "from Service.keepBuffer, through an object in the Java heap" in text
    process.finish()


def test_zgc_and_node_prove_nothing(work):
    node = work.start(
        installed("node"), "-e", "console.log('ready'); process.stdin.resume()"
    ).ready()
    for process in start_java(work, "Z"), node:
        report = Report(process.pid, "--view=lost")
        assert (report["lost"], report["scan"]["outcome"]) == (None, "no_proof")
