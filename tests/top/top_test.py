"""`heldmem top` in a real terminal."""

import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
from harness import HELDMEM, RUNFILES, Report, heldmem, installed, wait_until

BUSY = (RUNFILES / "tests/top/busy").resolve()


class Terminal:
    def __init__(self, work):
        self.work = work
        self.prefix = [installed("tmux"), "-u", "-f", "/dev/null", "-S", work.folder / "tmux"]

    def tmux(self, *arguments, check=True):
        environment = self.work.environment(LD_PRELOAD=None, LANG="C.UTF-8", SHELL="/bin/sh")
        command = [*self.prefix, *map(str, arguments)]
        options = {"env": environment, "cwd": self.work.folder, "text": True}
        return subprocess.run(command, capture_output=True, check=check, **options).stdout

    def top(self, pid):
        command = f'{shlex.quote(str(HELDMEM))} top --every 0.2s {pid}; echo "status $?"; stty; cat'
        self.tmux("new-session", "-d", "-x", 100, "-y", 30, command)

    def shows(self, pattern):
        def search():
            self.screen = self.tmux("capture-pane", "-p")
            return re.search(pattern, self.screen, re.MULTILINE)

        try:
            return wait_until(search, pattern)
        finally:
            print(self.screen)

    def press(self, *keys):
        self.tmux("send-keys", *keys)
        return self


@pytest.fixture
def terminal(work):
    made = Terminal(work)
    yield made
    made.tmux("kill-server", check=False)


@pytest.fixture
def busy(work):
    process = work.start(BUSY).ready()
    perf_map = Path(f"/tmp/perf-{process.pid}.map")
    perf_map.write_text("{:x} {:x} odd\x1b]2;title\x07name\n".format(*process.truth["code"]))
    yield process.tell()
    perf_map.unlink()


def test_a_session(work, terminal, busy):
    terminal.top(busy.pid)
    terminal.shows(r"^> 900 MiB .* table$")
    terminal.shows(r"^  malloc, in use +~?\d")
    terminal.shows(r" odd\\x1b\]2;title\\x07name$")
    assert terminal.tmux("display-message", "-p", "#{pane_title}") != "title\n"

    terminal.press("g").shows(r"▼GROWTH.*\n>.* \+[\d.]+ [KM]iB/s .*[ !]leak$")
    terminal.press("a").shows(r"▼ALLOCATING.*\n>.* churn$")
    terminal.press("h", "End", "Home", "Enter").shows(r"^  900 MiB .*held.*\n +table .*\n +main ")
    terminal.press("Escape").shows("▼HELD")

    for columns, lines in (50, 10), (3, 2), (160, 50):
        terminal.tmux("resize-window", "-x", columns, "-y", lines)
        terminal.shows(rf"\A(.*\n){{{lines - 1}}}q ")
    terminal.shows("Likely leak: leak ")
    assert not work.snapshot_folder.exists()

    path = terminal.press("s").shows(r"^Wrote (\S+)")[1]
    assert Report(path).under("leak")

    busy.send_signal(signal.SIGKILL)
    terminal.shows("The process has exited")
    terminal.press("Enter").shows(r"900 MiB .*held;")
    terminal.press("q").shows(rf"^{re.escape(path)}\nstatus 0\nspeed")
    assert not re.search(r"-(echo|icanon)\b", terminal.screen)
    assert sorted(work.folder.rglob("*")) == [
        work.snapshot_folder,
        Path(path),
        work.folder / "tmux",
    ]


def test_it_waits_for_a_stopped_process(terminal, busy):
    terminal.top(busy.pid)
    terminal.shows("updated every")
    busy.send_signal(signal.SIGSTOP)
    terminal.shows("is stopped")
    busy.send_signal(signal.SIGCONT)
    terminal.shows("updated every")


def test_a_process_without_the_preload_is_refused(work, terminal):
    terminal.top(work.start(BUSY, LD_PRELOAD=None).ready().pid)
    terminal.shows(r"not running under the heldmem preload[^$]*status 1")


def test_it_needs_a_terminal(busy):
    result = heldmem("top", busy.pid, check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert "needs a terminal" in result.stderr


def test_a_service_is_shown_with_its_processes(work, terminal):
    master = work.start((RUNFILES / "tests/service/prefork").resolve(), "one_leaks", 4, 3).ready()
    terminal.top(f"--tree {master.pid}")
    terminal.shows(r"prefork \(5 processes\) .* in all \(PSS\)")
    terminal.shows(r"\d+ prefork +[\d.]+ MiB .* leak")
    terminal.shows(r"!log_order")
    terminal.press("s").shows("Wrote 5 snapshots")
