"""Real programs, attached to while they work."""

import subprocess
import sys
import urllib.request

import pytest
from attach.attaching import OLDER, attach, cycle, start_bare
from harness import IS_WIDE, MIB, RUNFILES, Report, heldmem, installed, wide
from java.jdks import tool
from servers import start_nginx, start_redis

CYCLES = 60 if IS_WIDE else 3


def test_redis(work):
    server, port = start_redis(work, LD_PRELOAD=None)
    load = [installed("redis-benchmark"), "-p", port, "-P", 10, "-d", 1000, "-r", 20000]
    start_bare(work, *load, "-t", "set", "-n", 20000).finish()
    busy = start_bare(work, *load, "-t", "get,set", "-l", options={"stdout": subprocess.DEVNULL})
    cycle(work, server.pid, CYCLES)
    assert busy.poll() is None
    busy.kill()

    attach(work, server.pid, "--sample=16K")
    start_bare(work, *load, "-t", "lpush", "-n", 20000).finish()
    report = Report(server.pid)
    assert report["backend"] == "jemalloc"
    assert report.total("pushGenericCommand") == pytest.approx(20 * MIB, rel=0.2)
    assert report.total(OLDER) > 12 * MIB


def test_nginx(work):
    master, port = start_nginx(work, LD_PRELOAD=None)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert opener.open(f"http://127.0.0.1:{port}/").read() == b"ok"
    children = master.threads()[0] / "children"
    worker = int(children.read_text())
    for pid in master.pid, worker:
        cycle(work, pid, CYCLES)
        attach(work, pid, "--sample=all")
    assert opener.open(f"http://127.0.0.1:{port}/").read() == b"ok"
    assert Report(worker, "--view=allocated").total("ngx_event_accept") > 0
    assert int(children.read_text()) == worker


PYTHON = """
import sys, threading, zlib
kept = []
def remember():
    kept.extend(bytes(100) + str(n).encode() for n in range(200_000))
def hold():
    kept.append(bytearray(8 << 20))
def churn():
    while True: assert zlib.decompress(zlib.compress(b"a" * 9999)) == b"a" * 9999
threading.Thread(target=churn, daemon=True).start()
print("ready", flush=True)
for line in sys.stdin:
    remember(), hold()
    print("ready", flush=True)
"""


def test_python(work):
    process = start_bare(work, sys.executable, "-c", PYTHON).ready().tell().ready()
    cycle(work, process.pid, CYCLES)
    for _ in range(2):
        attach(work, process.pid, "--sample=64K")
        report = Report(process.tell().ready().pid)
        assert report.total("hold") == pytest.approx(8 * MIB, rel=0.05)
        assert report.total("remember") == pytest.approx(200_000 * 144, rel=0.3)
        heldmem("detach", process.pid)
        process.tell().ready()
    assert process.finish() == ""


def start_java(work, jdk, *flags):
    return start_bare(
        work, tool(jdk), "-Xmx128m", *flags, RUNFILES / "tests/attach/Leaker.java"
    ).ready()


@pytest.mark.parametrize("jdk", [wide(11), 17, wide(21), 25])
def test_jvm(work, jdk):
    process = start_java(work, jdk, *["-XX:+EnableDynamicAgentLoading"] * (jdk >= 21))
    cycle(work, process.pid, CYCLES)
    attach(work, process.pid, "--sample=64K")
    report = Report(process.tell().ready().pid)
    assert report.total("Leaker.keepBuffers") == pytest.approx(16 * MIB, rel=0.05)
    assert report.total(OLDER) > 16 * MIB
    assert report["jvm"] is not None
    assert process.finish() == ""


def test_jvm_whose_attach_mechanism_is_off(work):
    process = start_java(work, 21, "-XX:+DisableAttachMechanism")
    assert "lack Java frames" in attach(work, process.pid, "--sample=64K").stderr
    report = Report(process.tell().ready().pid)
    assert report.total("Unsafe_AllocateMemory0") == pytest.approx(16 * MIB, rel=0.05)
    assert process.finish() == ""
