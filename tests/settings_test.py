"""The HELDMEM_* variables, as people set them."""

import gzip
import signal

import pytest
from harness import MIB, Report, heldmem, program

HOLDER = program("holder")


@pytest.mark.parametrize("value", ["256k", " 256 KiB ", "256KB", "0.25M", "262144", '"256K"\r'])
def test_sizes_as_people_type_them(work, value):
    _, report = work.profile(HOLDER, HELDMEM_SAMPLE=value)
    assert report["sampling"]["interval"] == 262144


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("HELDMEM_SAMPLE", "lots"),
        ("HELDMEM_SAMPLE", "-1"),
        ("HELDMEM_SAMPLE", "0"),
        ("HELDMEM_SAMPLE", "9" * 30),
        ("HELDMEM_SAMPLE", "1\n\x1b[2J"),
        ("HELDMEM_SIGNAL", "KILL"),
        ("HELDMEM_SIGNAL", "SEGV"),
        ("HELDMEM_EVERY", "often"),
        ("HELDMEM_AT_EXIT", "maybe"),
        ("HELDMEM_KEEP", "some"),
        ("HELDMEM_WAIT", "1ms"),
        ("HELDMEM_SMAPLE", "4K"),
    ],
)
def test_bad_setting_gets_one_line_and_the_default(work, name, value):
    process = work.start(HOLDER, **{name: value}).ready()
    assert Report(work.signal(process))["sampling"]["interval"] == 524288
    [line] = process.finish().splitlines()
    assert name in line
    assert line.isprintable()


def test_another_signal(work):
    process = work.start(HOLDER, HELDMEM_SIGNAL="sigrtmin+3").ready()
    assert Report(work.signal(process, signal.SIGRTMIN + 3)).total("leak") == 16 * MIB
    process.send_signal(signal.SIGUSR2)
    assert process.wait() == -signal.SIGUSR2


def test_no_signal_leaves_the_command_working(work):
    process = work.start(HOLDER, HELDMEM_SIGNAL="none").ready()
    assert Report(process.pid).total("leak") == 16 * MIB
    process.send_signal(signal.SIGUSR2)
    assert process.wait() == -signal.SIGUSR2


@pytest.mark.parametrize("only", ["holder", "java, holder", "java holder", "/usr/bin/holder"])
def test_listed_program_is_profiled(work, only):
    _, report = work.profile(HOLDER, HELDMEM_ONLY=only)
    assert report.total("leak") == 16 * MIB


def test_other_programs_pass_straight_through(work, backend):
    settings = {"HELDMEM_ONLY": "hold,holders", "HELDMEM_AT_EXIT": 1, "HELDMEM_EVERY": "10ms"}
    process = work.start(HOLDER, backend=backend, **settings).ready()
    assert "HELDMEM_ONLY" in heldmem("snapshot", process.pid, check=False).stderr
    process.send_signal(signal.SIGUSR2)
    assert process.wait() == -signal.SIGUSR2
    assert work.run(program("forms"), backend=backend, **settings).returncode == 0
    assert work.snapshots() == []


def test_snapshot_has_allocator_settings_and_no_secrets(work):
    process = work.start(HOLDER, "hunter2", MALLOC_ARENA_MAX=2, MALLOC_TOKEN="hunter2").ready()
    snapshot = work.signal(process)
    assert Report(snapshot)["allocator"]["settings"] == ["MALLOC_ARENA_MAX=2"]
    assert b"hunter2" not in gzip.decompress(snapshot.read_bytes())
