"""Generated code is walked through, and named from the runtime's perf map."""

import os
import sys
from pathlib import Path

import pytest
from harness import MIB, RUNFILES, Report, heldmem, installed, program

OPENJ9_NAME = "com/sun/crypto/provider/AESCrypt.makeSessionKey([B)V_scorching"
UNNAMED = "[generated code]"


@pytest.fixture
def perf_map():
    paths = []
    yield lambda process: paths.append(Path(f"/tmp/perf-{process.pid}.map")) or paths[-1]
    for path in paths:
        path.unlink(missing_ok=True)


@pytest.fixture
def other_jvm(work):
    library = (RUNFILES / "tests/java/other/libjvm.so").resolve()
    return work.start(program("loader"), "open", library, "call", "JNI_CreateJavaVM").ready()


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("{0:x} 8 JS:*outer /a b.js:1:2\n", "JS:*outer /a b.js:1:2"),
        ("0x{0:016x} 0x0000000000000008 void Main.run(int)\n", "void Main.run(int)"),
        ("{0:016X} 3335 " + OPENJ9_NAME + "\n", OPENJ9_NAME),
        ("{0:x}\t8\tsaved on Windows\r\n", "saved on Windows"),
        ("{0:x} 100 old\n{0:x} 8 new\n1000 8 elsewhere\n", "new"),
        ("{0:x} 8 whole\n{0:x} 8 half-wri", "whole"),
        ("nonsense\n\n" + "x" * 100_000 + "\n{0:x} 8 after junk\n", "after junk"),
        ("{0:x} 4 too short\n", UNNAMED),
    ],
    ids=range(8),
)
def test_dialects(other_jvm, perf_map, text, name):
    perf_map(other_jvm).write_bytes(text.format(*other_jvm.truth["code"]).encode())
    frames = Report(other_jvm.pid).frames("native_method")
    assert frames[:4] == ["native_method", name, "JNI_CreateJavaVM", "main"]


def test_map_of_an_earlier_process_is_ignored(other_jvm, perf_map):
    path = perf_map(other_jvm)
    path.write_text(f"{other_jvm.truth['code'][0]:x} 8 stale\n")
    os.utime(path, (1e9, 1e9))
    assert Report(other_jvm.pid).frames("native_method")[1] == UNNAMED


def test_other_jvm_keeps_its_signal_and_is_told_the_flag(work, other_jvm):
    snapshot = work.signal(other_jvm)
    assert other_jvm.stdout.readline() == "dumped\n"
    assert "-Xjit:perfTool" in heldmem("report", snapshot).stdout


def held_under(report, text):
    return sum(s["bytes"] for s in report["stacks"] if any(text in name for name in s["frames"]))


def test_python(work, perf_map):
    script = (
        "def hoard(): return bytearray(64 << 20)\n"
        "kept = hoard(); print('ready', flush=True); input()"
    )
    process = work.start(sys.executable, "-X", "perf", "-c", script).ready()
    perf_map(process)
    frames = Report(process.pid)["stacks"][0]["frames"]
    assert [name for name in frames if name.startswith("py::")] == [
        "py::hoard:<string>",
        "py::<module>:<string>",
    ]
    assert "Py_RunMain" in frames


@pytest.mark.parametrize("flags", [[], ["--perf-basic-prof", "--interpreted-frames-native-stack"]])
def test_node(work, perf_map, flags):
    script = """
        function hoard() { return Buffer.allocUnsafeSlow(1024); }
        function serve() {
            const kept = [];
            for (let i = 0; i < 100000; i++) kept.push(hoard());
            return kept;
        }
        globalThis.kept = serve(); console.log('ready'); process.stdin.resume();"""
    process = work.start(installed("node"), *flags, "-e", script, HELDMEM_SAMPLE="64K").ready()
    perf_map(process)
    report = Report(process.pid)
    assert held_under(report, "node::Start") > 90 * MIB
    if flags:
        assert held_under(report, "serve") > 90 * MIB
    else:
        assert "--perf-basic-prof" in heldmem("report", process.pid).stdout
