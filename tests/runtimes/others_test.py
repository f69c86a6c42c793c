"""Go, Rust, Ruby and Node, built and run for real."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import (
    HELDMEM,
    MIB,
    RUNFILES,
    SYSTEM_LIBRARIES,
    Report,
    external,
    heldmem,
    installed,
    require,
    wide,
)

HERE = RUNFILES / "tests/runtimes"


def run(work, *command, status=0):
    """As a user would: `heldmem run`. Returns its words, and a report on its snapshot."""
    result = work.run(HELDMEM, "run", *command, LD_PRELOAD=None)
    assert result.returncode == status, result.stderr
    assert "wrote no snapshot" not in result.stderr
    [snapshot] = work.snapshots()
    return " ".join(result.stderr.split()), Report(snapshot)


@pytest.fixture(scope="module", params=["pprof", wide("go")], ids=["1.23", "1.26"])
def go_scenes(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")
    variables = {"PATH": os.environ["PATH"], "HOME": folder, "CGO_ENABLED": "1"}
    variables |= {"CC": installed("gcc"), "GOTOOLCHAIN": "local"}
    command = [external(f"{request.param}/go"), "build", (HERE / "cgo_scenes.go").resolve()]
    subprocess.run(command, cwd=folder, env=variables, check=True)
    return folder / "cgo_scenes"


def test_go_callers_of_c(work, go_scenes):
    text, report = run(work, go_scenes, "c")
    verdict = report["verdict"]
    assert (verdict["kind"], verdict["cause"], verdict["name"]) == (
        "leak",
        "malloc",
        "main.leakString",
    )
    assert "main.leakString (cgo_scenes.go:24) < main.main" in text
    assert report.frames("main.leakString")[-3:] == ["main.leakString", "main.main", "runtime.main"]
    assert "main.leakBuffer" in report.frames("make_buffer")


def test_go_heap(work, go_scenes):
    text, report = run(work, go_scenes, "go")
    [finding] = report["findings"]
    assert (finding["kind"], finding["cause"]) == ("leak", "go_heap")
    assert report["rss"]["go_heap"] > 220 * 300_000
    assert "/debug/pprof/heap" in text


def test_go_leaves_a_snapshot_and_keeps_its_status(work, go_scenes, backend):
    _, report = run(work, "--backend", backend, go_scenes, "brief", status=3)
    assert report["snapshot"]["reason"] == "exit"
    assert report.total("main.leakString") == 30_000_001
    assert Report(work.snapshots()[0], "--view=mapped").total("main.mapFromC", "mapped_size") == MIB


def build_rust(work, *flags):
    command = [external("rust/rust"), (HERE / "rust_scenes.rs").resolve(), "--edition=2021"]
    subprocess.run([*command, f"-Clinker={installed('gcc')}", *flags], cwd=work.folder, check=True)
    return work.folder / "rust_scenes"


@pytest.mark.wide
@pytest.mark.parametrize("flags", ["-O", "-O -g", "-O -Cdebuginfo=line-tables-only", "-g"])
@pytest.mark.parametrize("mangling", [[], ["-Csymbol-mangling-version=v0"]], ids=["legacy", "v0"])
def test_rust_site_is_the_users(work, flags, mangling):
    text, report = run(work, build_rust(work, *flags.split(), *mangling))
    assert (report["verdict"]["kind"], report["verdict"]["name"]) == (
        "leak",
        "rust_scenes::Cache::remember",
    )
    assert report["verdict"]["bytes"] > 0.95 * report["held"]["bytes"]
    assert not [at for at in report["locations"] if at["function"].startswith(("_R", "_ZN"))]
    assert flags == "-O" or "rust_scenes.rs:39" in text


@pytest.mark.wide
def test_rust_with_its_own_allocator(work):
    archive = SYSTEM_LIBRARIES / "libjemalloc_pic.a"
    require(archive.exists(), "the package libjemalloc-dev")
    listing = subprocess.check_output([installed("nm"), "-g", "--defined-only", archive], text=True)
    names = set(re.findall(r"^\w+ \w (\w+)$", listing, re.MULTILINE))
    (work.folder / "names").write_text("".join(f"{name} _rjem_{name}\n" for name in names))
    subprocess.run(
        [installed("objcopy"), "--redefine-syms=names", archive, "libown.a"],
        cwd=work.folder,
        check=True,
    )
    text, report = run(work, build_rust(work, "-O", "--cfg=own", "-L.", "-lstatic=own", "-lm"))
    assert (report["verdict"]["kind"], report["verdict"]["name"]) == (
        "leak",
        "the linked-in jemalloc",
    )
    assert "but not the blocks in it or who holds them" in text
    assert "#[global_allocator]" in text


RUBY = """
def hoard = "x" * 20_000
$kept = Array.new(3000) { hoard }
puts "ready"; $stdout.flush; $stdin.gets
"""


@pytest.mark.wide
@pytest.mark.parametrize("flags", [[], ["--yjit-perf"]])
def test_ruby(work, flags):
    process = work.start(external("ruby/ruby"), *flags, "-e", RUBY, HELDMEM_SIGNAL="RTMIN+3")
    assert "ready\n" in process.stdout  # YJIT has a line of its own before it.
    try:
        text = heldmem("report", work.signal(process, signal.SIGRTMIN + 3)).stdout
    finally:
        Path(f"/tmp/perf-{process.pid}.map").unlink(missing_ok=True)
    assert ("hoard holds" if flags else "--yjit-perf") in text
    assert Report(process.pid)["held"]["bytes"] > 40 * MIB
    process.tell().finish()


@pytest.mark.wide
def test_ruby_ends_on_the_usual_signal(work):
    process = work.start(external("ruby/ruby"), "-e", RUBY).ready()
    process.send_signal(signal.SIGUSR2)
    assert process.wait() != 0


def test_node_survives_the_usual_signal(work):
    script = "console.log('ready'); process.stdin.resume()"
    process = work.start(installed("node"), "-e", script).ready()
    assert Report(work.signal(process))["process"]["pid"] == process.pid
    assert process.finish() == ""
