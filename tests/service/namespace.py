"""A shell in a PID namespace, so that a search of /proc finds only the test's processes."""

import json
import re
import shlex
import subprocess

from harness import HELDMEM, KIB, RUNFILES, installed

PREFORK = (RUNFILES / "tests/service/prefork").resolve()


def quoted(*words):
    return shlex.join(map(str, words))


class Namespace:
    def __init__(self, work, cgroup=None):
        self.work = work
        unshare = [installed("unshare", root=True), "--pid", "--fork", "--mount-proc"]
        options = {"preexec_fn": cgroup.enter} if cgroup else None
        self.shell = work.start(*unshare, "--kill-child", "sh", options=options, LD_PRELOAD=None)

    def command(self, *command, **variables):
        environment = self.work.environment(**variables)
        return quoted("env", *(f"{name}={value}" for name, value in environment.items()), *command)

    def start(self, *command, **variables):
        """Returns its pid. Its output goes to the file PID.out."""
        self.shell.tell(
            quoted("sh", "-c", f"exec {self.command(*command, **variables)} >$$.out 2>&1")
            + " & echo $!"
        )
        return int(self.shell.stdout.readline())

    def output_of(self, pid):
        path = self.work.folder / f"{pid}.out"
        return path.read_text() if path.exists() else ""

    def run(self, *command, check=True):
        self.shell.tell(f"{quoted(*command)} >stdout 2>stderr </dev/null; echo $?")
        status = int(self.shell.stdout.readline())
        output, errors = ((self.work.folder / name).read_text() for name in ["stdout", "stderr"])
        assert not check or status == 0, errors
        return subprocess.CompletedProcess(command, status, output, errors)

    def heldmem(self, *arguments, **options):
        return self.run(HELDMEM, *arguments, **options)

    def json(self, command, *arguments):
        return json.loads(self.heldmem(command, "--format=json", *arguments).stdout)

    def pss(self, pids):
        """The kernel's own figure."""
        text = self.run("cat", *(f"/proc/{pid}/smaps_rollup" for pid in pids)).stdout
        return KIB * sum(map(int, re.findall(r"^Pss: +(\d+)", text, re.MULTILINE)))


def pids_of(report):
    return [process["pid"] for process in report["service"]["processes"]]


def verdict_of(report):
    return tuple(report["verdict"][key] for key in ["kind", "cause", "name"])
