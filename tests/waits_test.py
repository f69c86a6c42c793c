"""What becomes of a snapshot that takes longer than the program may be kept waiting."""

import re
import signal

import pytest
from harness import MIB, Report, heldmem, on_both_builds, program, wait_until

pytestmark = on_both_builds

HOLDER = program("holder")
SLOW_TO_SURVEY = ["mappings", 60_000]


def start_slow_to_write(work, *steps, **variables):
    command = [HOLDER, "branches", 18, *steps]
    return work.start(*command, HELDMEM_SAMPLE="all", HELDMEM_LIMIT="off", **variables).ready()


def unless_stalled(attempt):
    """The first result that is not empty. A virtual machine's stall counts as the snapshot's own
    time, and one of a few milliseconds at its end rightly leaves none."""
    result = next(filter(None, (attempt() for _ in range(8))), None)
    assert result, "out of time in every attempt"
    return result


def report_with_no_thread(work, *steps, **variables):
    def attempt():
        process = work.start(HOLDER, *steps, "refuse-threads", **variables).ready()
        try:
            return Report(process.pid)
        except AssertionError as error:
            if "HELDMEM_WAIT" not in str(error):
                raise
        return None

    return unless_stalled(attempt)


def is_whole(report):
    return not report["sampling"]["cut_short"] and report["rss"]["parts"]["malloc_in_use"] > 0


@pytest.mark.parametrize("step", ["exit", "exec", "stay-user"])
@pytest.mark.parametrize("command", ["snapshot", "report"])
def test_the_program_does_not_wait_for_a_slow_request(work, command, step):
    process = start_slow_to_write(work, "await-writer", step)
    result = heldmem(command, process.pid, check=False)
    assert result.returncode == 1
    assert re.search("gave way to|broke off its snapshot|has exited|hung up", result.stderr)
    process.finish()
    assert list(work.snapshot_folder.glob("*")) == []


@pytest.mark.parametrize(("step", "wait"), [("exit", None), ("exec", "off"), ("exec", "1min")])
def test_a_signal_gets_its_file_although_the_program_ends(work, step, wait):
    process = start_slow_to_write(work, "await-writer", step, HELDMEM_WAIT=wait)
    process.send_signal(signal.SIGUSR2)
    assert process.finish() == ""
    report = Report(work.snapshots("*-signal")[0])
    assert report.total("branch") == 100 * 2**18
    assert is_whole(report)


def test_an_exec_leaves_a_slow_signal_a_short_file_or_a_line(work):
    process = start_slow_to_write(work, "await-writer", "exec")
    process.send_signal(signal.SIGUSR2)
    errors = process.finish()
    files = [Report(path)["sampling"]["cut_short"] for path in work.snapshot_folder.iterdir()]
    assert files == [True] or (files == [] and "HELDMEM_WAIT" in errors)


@pytest.mark.parametrize("end", ["exit", "quit"])
@pytest.mark.parametrize(
    ("steps", "wait", "threads"),
    [
        ("threads ignore", None, 9 + 1),
        ("handler", None, 1 + 1),
        ("threads handler", "off", 9 + 1),
        ("threads ignore", "off", 9),
        ("handler", "off", 1),
    ],
)
def test_own_signal_goes_on_beside_a_slow_writer(work, steps, wait, threads, end):
    steps = ["idle", *steps.split(), "raise", "count-threads", "ready", end]
    process = start_slow_to_write(work, *steps, HELDMEM_WAIT=wait)
    assert process.truth["threads"] == [threads]
    assert process.finish() == ""
    [snapshot] = work.snapshot_folder.iterdir()
    assert Report(snapshot).total("branch") == 100 * 2**18


def test_own_signal_has_a_file_when_it_goes_on(work, backend):
    def attempt():
        process = work.start(HOLDER, *SLOW_TO_SURVEY, "raise", "kill", backend=backend)
        assert process.wait() == -signal.SIGKILL
        return work.snapshots()

    [snapshot] = unless_stalled(attempt)
    report = Report(snapshot)
    assert report.total("leak") == 16 * MIB
    assert report["sampling"]["cut_short"]
    assert report["verdict"]["kind"] != "steady"
    assert report["rss"]["parts"]["malloc_in_use"] is None
    assert report["mapped"] is None
    assert "cut short" in heldmem("report", snapshot).stdout
    refusal = heldmem("report", "--view=mapped", snapshot, check=False)
    assert refusal.returncode == 1
    assert "no mapped view" in refusal.stderr


def test_a_whole_file_replaces_a_short_one(work):
    process = work.start(HOLDER, *SLOW_TO_SURVEY, "raise").ready()
    wait_until(lambda: [path for path in work.snapshots() if is_whole(Report(path))], "the file")
    assert process.finish() == ""
    [snapshot] = work.snapshot_folder.iterdir()
    assert snapshot.name.endswith("-0001-signal.pb.gz")


def test_a_short_file_stays_if_its_moment_has_passed(work):
    assert work.run(HOLDER, *SLOW_TO_SURVEY, "raise", "leak-more", "exit").returncode == 0
    [snapshot] = work.snapshot_folder.iterdir()
    report = Report(snapshot)
    assert report["sampling"]["cut_short"]
    assert report.total("child_leak") == 0


def test_each_own_signal_tells_of_its_own_moment(work):
    steps = ["raise", "leak-more", "raise", "exit"]
    assert work.run(HOLDER, *SLOW_TO_SURVEY, *steps).returncode == 0
    first, second = map(Report, work.snapshots())
    assert (first.total("child_leak"), second.total("child_leak")) == (0, 32 * MIB)
    assert is_whole(second)


def test_with_no_thread_a_slow_survey_is_given_up_but_threads_are_named(work):
    report = report_with_no_thread(work, *SLOW_TO_SURVEY, "leak-threads")
    assert report["sampling"]["cut_short"]
    assert report.total("leak") == 16 * MIB
    assert "leak_threads has started 400 threads" in str(report["findings"])


def test_with_no_thread_a_sample_of_the_small_stacks_stands_for_them(work):
    report = report_with_no_thread(work, "branches", 14, HELDMEM_SAMPLE="all")
    assert report["sampling"]["cut_short"]
    assert not report["sampling"]["exact"]
    assert report.total("leak") == 16 * MIB
    assert 0 < len(report.under("branch")) < 2**14
    assert report.total("branch") == pytest.approx(100 * 2**14, rel=0.6)


def test_with_no_thread_and_no_time_the_command_says_why(work):
    process = start_slow_to_write(work, "branches", 19, "refuse-threads", HELDMEM_WAIT="10ms")
    for command in ("snapshot", "report"):
        result = heldmem(command, process.pid, check=False)
        assert result.returncode == 1
        assert "HELDMEM_WAIT" in result.stderr
    assert len(process.finish().splitlines()) == 1
    assert list(work.snapshot_folder.iterdir()) == []


def test_with_no_thread_an_exit_or_a_longer_wait_has_a_whole_snapshot(work):
    steps = [*SLOW_TO_SURVEY, "refuse-threads"]
    assert is_whole(Report(work.start(HOLDER, *steps, HELDMEM_WAIT="off").ready().pid))
    assert work.run(HOLDER, *steps, "exit", HELDMEM_AT_EXIT="1").returncode == 0
    assert is_whole(Report(work.snapshots("*-exit")[0]))
