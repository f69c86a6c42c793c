"""What tools/test_results.py makes of a run, down to the line about skipped tests."""

import json
import os
import subprocess
import sys

import pytest
from harness import RUNFILES

GOOGLETEST = """<testsuites><testsuite>
  <testcase name="Passes" status="run" classname="A"/>
  <testcase name="DISABLED_Off" status="notrun" classname="A"/>
  <testcase name="Skips" status="run" result="skipped" classname="A">
    <skipped message="a_test.cc:185&#x0A;the library was loaded elsewhere&#x0A;"/>
  </testcase>
</testsuite></testsuites>"""

LACKING = """
import os
from harness import installed, require, require_programs, require_root
os.geteuid = lambda: 1000
def test_browser(): require_programs("chromium", "chromedriver")
def test_container(): require_programs("runc", root=True)
def test_node(): installed("node")
def test_root(): require_root()
def test_disk(): require(False, "/tmp on a disk")
def test_passes(): require(True, "nothing")
"""


@pytest.fixture
def summarize(tmp_path):
    def run(mode, *targets, ending=""):
        """A target is its label, its status and its test.xml."""
        lines = []
        for number, (label, status, xml) in enumerate(targets):
            report = tmp_path / f"report {number}.xml"
            report.write_text(xml)
            outputs = [{"name": "test.xml", "uri": report.as_uri()}]
            result = {"status": status, "testActionOutput": outputs}
            event = {"id": {"testResult": {"label": label}}, "testResult": result}
            lines.append(json.dumps(event) + "\n")
        (tmp_path / "events").write_text("".join(lines) + ending)
        command = [sys.executable, RUNFILES / "tools/test_results.py", mode, tmp_path / "events"]
        return subprocess.check_output(command, text=True)

    return run


def run_on_a_bare_machine(folder, **variables):
    (folder / "lacking_test.py").write_text(LACKING)
    environment = {"PATH": str(folder), "PYTHONPATH": os.environ["PYTHONPATH"]} | variables
    environment |= {"TESTS_SEARCH_PATH": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    options = [f"--junitxml={folder}/test.xml", "-p", "no:cacheprovider"]
    subprocess.run([sys.executable, "-m", "pytest", *options, folder], env=environment)
    return (folder / "test.xml").read_text()


def test_one_line_says_how_many_and_what_they_need(summarize, tmp_path):
    targets = ("//:a", "PASSED", run_on_a_bare_machine(tmp_path)), ("//:b", "PASSED", GOOGLETEST)
    assert summarize("skipped", *targets) == (
        "Skipped 6 tests. Run again with --nocache_test_results and "
        "`apt install chromium chromium-driver nodejs runc` (3), root (2), /tmp on a disk (1). "
        "1 could not run: the library was loaded elsewhere.\n"
    )
    assert summarize("counts", *targets) == "2 0\n"


def test_in_ci_what_is_lacking_fails_and_there_is_no_line(summarize, tmp_path):
    target = "//:a", "FAILED", run_on_a_bare_machine(tmp_path, CI="true")
    assert summarize("skipped", target) == ""
    assert summarize("counts", target) == "1 5\n"


def test_a_repeated_case_is_skipped_once(summarize):
    assert summarize("skipped", *[("//:a", "PASSED", GOOGLETEST)] * 3).startswith("Skipped 1 test.")


def test_a_crash_a_broken_build_and_an_interruption(summarize):
    ending = json.dumps({"completed": {}}) + '\n{"id": {"testRes'
    assert summarize("counts", ("//:a", "FAILED", GOOGLETEST[:60]), ending=ending) == "0 2\n"
