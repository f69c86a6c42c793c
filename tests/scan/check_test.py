"""`heldmem check`, beside Valgrind and LeakSanitizer."""

import json
import re
import signal
import subprocess
from xml.etree import ElementTree

import pytest
from harness import HELDMEM, RUNFILES, installed, wide

LEAKS = (RUNFILES / "tests/scan/leaks").resolve()
SOURCE = RUNFILES / "tests/scan/leaks.c"
# The bytes that each scene loses.
LOST = {
    "lose_one": 7,
    "lose_last": 40,
    "lose_tree": 48,
    "lose_cycle": 48,
    "lose_member": 24,
    "lose_in_thread": 48,
    "lose_in_child": 88,
    "keep": 0,
    "keep_until_exit": 0,
}


def check(work, *words, **variables):
    result = work.run(HELDMEM, "check", "--json=results.json", *words, LD_PRELOAD=None, **variables)
    path = work.folder / "results.json"
    result.json = json.loads(path.read_text()) if path.exists() else None
    return result


def lost_by(result):
    return sum(process["checks"][0]["value"] for process in result.json["processes"])


@pytest.mark.parametrize("scene", LOST)
def test_finds_each_block(work, scene, backend):
    result = check(work, "--backend", backend, LEAKS, scene)
    assert (result.returncode, lost_by(result)) == (3 if LOST[scene] else 0, LOST[scene])
    assert len(work.snapshots()) == {"lose_in_child": 2}.get(scene, bool(LOST[scene]))


@pytest.mark.wide
@pytest.mark.parametrize("scene", [scene for scene in LOST if scene != "lose_in_child"])
def test_peers_agree(work, scene):
    valgrind = work.run(
        installed("valgrind"), "--leak-check=summary", LEAKS, scene, LD_PRELOAD=None
    )
    lost = re.findall(r"(?:definitely|indirectly) lost: (\d+)", valgrind.stderr)
    assert sum(map(int, lost)) == LOST[scene]
    build = [
        installed("gcc"),
        "-O1",
        "-fsanitize=leak",
        "-pthread",
        f"-I{RUNFILES}",
        SOURCE,
        "-o",
        work.folder / "lsan",
    ]
    subprocess.run(build, check=True)
    summary = re.findall(
        r"(\d+) byte\(s\) leaked", work.run("./lsan", scene, LD_PRELOAD=None).stderr
    )
    # A stale pointer can hide a block from it.
    assert sum(map(int, summary)) <= LOST[scene]


def test_gives_the_line_in_every_format(work):
    [line] = [n for n, text in enumerate(SOURCE.read_text().splitlines(), 1) if "The one." in text]
    result = check(work, "--junit=results.xml", "sh", "-c", f"{LEAKS} keep; {LEAKS} lose_one; true")
    assert (result.returncode, result.json["result"]) == (3, "failed")
    assert re.search(rf"7 B in 1 block\n +lose_one +\S*leaks.c:{line}\n +main", result.stderr)
    [stack] = [stack for each in result.json["processes"] for stack in each["checks"][0]["stacks"]]
    assert (stack["frames"][0]["function"], stack["frames"][0]["line"]) == ("lose_one", line)
    suite = ElementTree.parse(work.folder / "results.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("3", "1")
    assert f"leaks.c:{line}" in suite.find("testcase/failure").text


def test_names_stay_text(work):
    odd = work.folder / 'a<b&\x1b"c'
    odd.symlink_to(LEAKS)
    result = check(work, "--junit=results.xml", odd, "lose_last")
    assert "\x1b" not in result.stderr
    assert (
        ElementTree.parse(work.folder / "results.xml").find(".//testcase").get("classname")
        == 'a<b&\\x1b"c'
    )


@pytest.mark.parametrize(
    ("pattern", "left"),
    [("^make_outer$", 0), ("leaks.c", 0), ("scan/leaks$", 0), ("make_inner", 24), ("absent", 48)],
)
def test_suppressions(work, pattern, left):
    (work.folder / "lsan.supp").write_text(f"# Known.\nleak:{pattern}\n")
    result = check(work, "--suppress=lsan.supp", LEAKS, "lose_tree")
    assert (result.returncode, lost_by(result)) == (3 if left else 0, left)


def test_suppression_covers_what_only_its_blocks_lead_to(work):
    (work.folder / "lsan.supp").write_text("leak:make_owner\n")
    result = check(work, "--suppress=lsan.supp", LEAKS, "lose_owned")
    assert result.returncode == 0
    assert "suppressed 48 B in 2 blocks" in result.stderr


@pytest.mark.parametrize(
    ("flag", "scene", "status", "words"),
    [
        ("--max-lost=48", "lose_tree", 0, "check passed"),
        ("--max-lost=47", "lose_tree", 3, "make_inner"),
        ("--max-lost=10M", "lose_much", 3, "lose_much"),
        ("--max-lost=30M", "lose_much", 0, "check passed"),
        ("--max-peak=90M", "spike", 3, "spike"),
        ("--max-peak=110M", "spike", 0, "check passed"),
        ("--max-peak=1G", "lose_tree", 0, "check passed"),
        ("--max-growth=1M/s", "grow_then_free", 3, "grow_then_free"),
        wide("--max-growth=100M/s", "grow_then_free", 0, "check passed"),
        ("--max-growth=0", "churn", 0, "check passed"),
        ("--max-growth=0", "keep", 0, "could not be judged"),
    ],
)
def test_bounds(work, flag, scene, status, words):
    result = check(work, flag, LEAKS, scene)
    assert result.returncode == status and words in result.stderr, result.stderr


def test_command_keeps_its_own_failure(work):
    assert check(work, LEAKS, "lose_last", 7).returncode == 7
    assert check(work, LEAKS, "abort").returncode == -signal.SIGABRT
    assert check(work, "./absent").returncode == 127


def test_what_was_not_checked_does_not_pass(work):
    result = check(work, LEAKS, "lose_last", HELDMEM_ONLY="another")
    assert (result.returncode, result.json["result"]) == (1, "unknown")
    unprovable = [(RUNFILES / "tests/scan/hosts").resolve(), "shared", 40]
    assert check(work, "--max-lost=0", *unprovable).returncode == 1
    result = check(work, *unprovable)
    assert result.returncode == 0 and "No proof" in result.stderr


@pytest.mark.parametrize(
    "flag", ["--max-lost=lots", "--max-growth=1M/", "--suppress=absent", "--junit=no/folder"]
)
def test_bad_input_runs_nothing(work, flag):
    result = check(work, flag, "touch", "ran")
    assert result.returncode in (1, 2) and not (work.folder / "ran").exists()
    assert flag.partition("=")[2] in result.stderr
