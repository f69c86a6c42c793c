"""Python's frames and objects, on real interpreters."""

import json
import re
import signal
import sys
from pathlib import Path

import pytest
from harness import MIB, RUNFILES, Report, external, heldmem, on_both_builds, system_file, wide

HERE = RUNFILES / "tests/runtimes"
SCENES = (HERE / "scenes.py").resolve()
# Debian's is stripped, and is not position-independent.
VERSIONS = ["3.9", "debian", "3.13", *map(wide, ["3.10", "3.11", "3.12", "3.14"])]
on_all_versions = pytest.mark.parametrize("version", VERSIONS)
mostly_on_one = pytest.mark.parametrize(
    "version", ["3.13", *map(wide, ["3.9", "3.10", "3.11", "3.12", "3.14", "debian"])]
)


def python(version="3.13"):
    if version == "debian":
        return system_file("/usr/bin/python3")
    return (
        Path(sys.executable).resolve() if version == "3.13" else external(f"python{version}/python")
    )


def at_exit(work, *command, **variables):
    """A report on the one snapshot that the command leaves."""
    result = work.run(*command, HELDMEM_AT_EXIT=1, **variables)
    assert result.returncode == 0, result.stderr
    [snapshot] = work.snapshots()
    report = Report(snapshot)
    report.text = " ".join(heldmem("report", snapshot).stdout.split())
    report.errors = result.stderr
    return report


def python_frames(report, stack):
    locations = [report["locations"][index] for index in stack["locations"]]
    return [[at["function"], at["file"], at["line"]] for at in locations if at["kind"] == "python"]


def line_of(text, path=SCENES):
    [number] = [n for n, line in enumerate(path.read_text().splitlines(), 1) if text in line]
    return number


@on_all_versions
def test_frames_are_those_that_python_gives(work, version):
    report = at_exit(work, python(version), SCENES, "shapes")
    truth = json.loads((work.folder / "truth.json").read_text())
    assert len(truth) == 21
    found = {}
    for stack in report["stacks"]:
        if stack["frames"] and "mark" in stack["frames"] and stack["bytes"] >= 16 * MIB:
            found[tuple(name for name, _, _ in python_frames(report, stack))] = stack
    assert set(found) == {tuple(name for name, _, _ in frames) for frames in truth.values()}
    for stack in found.values():
        assert python_frames(report, stack) in truth.values()
    places = {(at["function"], at["file"], at["line"]) for at in report["locations"]}
    assert {tuple(frame) for frames in truth.values() for frame in frames} <= places

    frames = report.frames("sort_key")
    between = frames[frames.index("sort_key") + 1 : frames.index("shapes")]
    assert between and (version == "debian" or any("sort" in name for name in between))
    assert "_PyEval_EvalFrameDefault" not in frames
    assert frames.index("Py_RunMain") > frames.index("<module>")


@mostly_on_one
@pytest.mark.parametrize("scene", ["pile_up", "take_turns"])
def test_small_objects_are_blamed_on_who_keeps_them(work, version, scene):
    # With a chosen interval, no clock decides what is sampled.
    report = at_exit(work, python(version), SCENES, scene, HELDMEM_SAMPLE="512K")
    verdict = report["verdict"]
    assert (verdict["kind"], verdict["cause"], verdict["name"]) == (
        "leak",
        "python_objects",
        "remember",
    )
    assert (verdict["file"], verdict["line"]) == (str(SCENES), line_of('"/orders/'))
    assert f"scenes.py:{verdict['line']}" in report.text
    assert len(report["findings"]) == 1
    assert report["rss"]["python_in_use"] > 80 * MIB
    assert report["python"]["seen"] == "objects"


def test_leak_is_found_by_default(work):
    verdict = at_exit(work, python(), SCENES, "pile_up")["verdict"]
    assert (verdict["kind"], verdict["cause"]) == ("leak", "python_objects")
    assert verdict["name"] in ("remember", None)


def test_churn_is_no_finding(work):
    assert at_exit(work, python(), SCENES, "churn")["findings"] == []


def test_frames_alone_blame_no_function_for_an_arena(work):
    report = at_exit(work, python(), SCENES, "pile_up", HELDMEM_PYTHON="Frames")
    verdict = report["verdict"]
    assert (verdict["kind"], verdict["cause"], verdict["name"]) == ("leak", "python_objects", None)
    assert "unset HELDMEM_PYTHON=frames" in verdict["next_step"]
    assert report["held"]["bytes"] < 16 * MIB
    mapped = Report(work.snapshots()[0], "--view=mapped")
    assert mapped["stacks"][0]["frames"] == ["[Python's arenas]"]


def test_off_leaves_native_frames(work):
    report = at_exit(work, python(), "-c", "kept = bytes(64 << 20)", HELDMEM_PYTHON="off")
    assert "_PyEval_EvalFrameDefault" in report["stacks"][0]["frames"]
    assert all(at["kind"] != "python" for at in report["locations"])
    assert "unset HELDMEM_PYTHON=off" in report.text


@pytest.mark.wide
@pytest.mark.parametrize("version", ["3.14t", "3.15"])
def test_unknown_build_says_so(work, version):
    report = at_exit(work, python(version), SCENES, "pile_up")
    assert report["verdict"]["kind"] == "leak"
    assert all(at["kind"] != "python" for at in report["locations"])
    assert f"cannot read this build of Python {version[:4]}" in report.text


COUNTED = {
    "sampled": ([], {"HELDMEM_SAMPLE": "4K"}, 0.1),
    "debug hooks": (["-X", "dev"], {"HELDMEM_SAMPLE": "4K"}, 0.1),
    "tracemalloc": (["-X", "tracemalloc"], {"HELDMEM_SAMPLE": "4K"}, 0.1),
    "malloc": ([], {"HELDMEM_SAMPLE": "4K", "PYTHONMALLOC": "malloc"}, 0.1),
    "all": ([], {"HELDMEM_SAMPLE": "all"}, 0.001),
}


@mostly_on_one
@pytest.mark.parametrize("case", ["sampled", "debug hooks", *map(wide, list(COUNTED)[2:])])
def test_objects_are_counted_once_and_forgotten(work, version, case):
    flags, variables, error = COUNTED[case]
    process = work.start(python(version), *flags, SCENES, "count", **variables).ready()
    report = Report(process.pid)
    if case != "tracemalloc":  # Its own tables are made in the same calls.
        strings, lists = process.truth["strings"][0], process.truth["lists"][0]
        # Beside them is their list, of 1.6 MB.
        assert report.total("make_strings") - 1.624e6 == pytest.approx(strings, rel=error)
        assert report.total("grow_lists") == pytest.approx(lists, rel=2 * error)
    assert "make_orders (scenes.py" in heldmem("report", "--top=20", process.pid).stdout
    process.tell().ready()
    assert process.truth["blocks"][0] < 500
    assert Report(process.pid).total("make_strings") < 64 << 10
    process.tell().finish()


@mostly_on_one
def test_arenas_agree_with_pythons_own_count(work, version):
    report = at_exit(work, python(version), SCENES, "fragment", HELDMEM_PYTHON="frames")
    in_use = int(re.search(r"allocated blocks += +([\d,]+)", report.errors)[1].replace(",", ""))
    assert report["rss"]["python_in_use"] == pytest.approx(in_use, abs=MIB)
    assert report["rss"]["python_free"] > 60 * MIB
    assert report["accuracy"]["python_split"] == "exact"
    assert (report["verdict"]["kind"], report["verdict"]["cause"]) == ("retention", "fragmentation")
    assert "Python, free but kept" in report.text


def embed(work, version, *steps, **variables):
    prefix = python(version).parent.parent
    library = prefix / f"lib/libpython{version}.so.1.0"
    return at_exit(
        work, (HERE / "embedder").resolve(), library, *steps, PYTHONHOME=prefix, **variables
    )


HOARD = "def hoard(): return [str(n) for n in range(400_000)]\nkept = hoard()"


@pytest.mark.parametrize("version", ["3.9", wide("3.11"), wide("3.12")])
def test_embedded(work, version):
    report = embed(work, version, "open", "start", HOARD, "finish", HELDMEM_SAMPLE="64K")
    assert report.total("hoard") == pytest.approx(25e6, rel=0.2)
    frames = report.under("hoard")[0]["frames"]
    assert frames.index("hoard") < frames.index("<module>") < frames.index("run_script")


@pytest.mark.parametrize("between", [[], ["close", "leak", "open"]], ids=["restarted", "reloaded"])
def test_embedded_twice(work, between):
    steps = [
        "open",
        "start",
        "finish",
        *between,
        "start",
        HOARD,
        "ready",
        "finish",
        "close",
        "leak",
    ]
    prefix = python("3.9").parent.parent
    process = work.start(
        (HERE / "embedder").resolve(),
        prefix / "lib/libpython3.9.so.1.0",
        *steps,
        PYTHONHOME=prefix,
        PYTHONMALLOC="pymalloc",
        HELDMEM_SAMPLE="64K",
        HELDMEM_AT_EXIT=1,
    ).ready()
    assert Report(process.pid).total("hoard") == pytest.approx(25e6, rel=0.2)
    assert process.tell().finish() == ""
    # The host went on, so its own end counts.
    assert Report(work.snapshots()[-1]).total("leak_in_host") >= 64 * MIB


@on_both_builds
@mostly_on_one
def test_forks_and_daemons_under_a_storm(work, version, build):
    process = work.start(
        python(version),
        "-W",
        "ignore",
        SCENES,
        "turmoil",
        HELDMEM_SAMPLE="8K" if build == "checked" else None,
        HELDMEM_AT_EXIT=1,
    ).ready()
    for _ in range(8):
        for _ in range(20):
            process.send_signal(signal.SIGUSR2)
        report = Report(process.pid, "--view=allocated")
    assert report.total("render") > 0
    assert report["sampling"]["lost_frees"] == 0
    assert process.finish() == ""


@pytest.mark.wide
@pytest.mark.parametrize(
    ("function", "text", "cause", "variables"),
    [
        ("with_numpy", "np.ones(50_000)", "malloc", {}),
        ("with_pandas", "pd.DataFrame", "malloc", {}),
        ("with_pyarrow", "pc.add", "pool", {}),
        ("with_pyarrow", "pc.add", "pool", {"ARROW_DEFAULT_MEMORY_POOL": "jemalloc"}),
        ("with_pyarrow", "pc.add", "malloc", {"ARROW_DEFAULT_MEMORY_POOL": "system"}),
        ("in_greenlet", "bytearray", "malloc", {}),
    ],
)
def test_libraries(work, function, text, cause, variables):
    scenes = (HERE / "data_scenes.py").resolve()
    report = at_exit(work, python("-data"), scenes, function, **variables)
    [finding] = report["findings"]
    assert (finding["kind"], finding["cause"], finding["name"]) == ("leak", cause, function)
    assert finding["line"] == line_of(text, scenes)
    assert report["warnings"] == []
    if function != "with_pandas":
        assert finding["bytes"] == pytest.approx(250 * 400_000, rel=0.2)
