"""Starts programs under the preload, and reads their snapshots as a user would."""

import contextlib
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

RUNFILES = Path.cwd()
TREE = (RUNFILES / "tree/bin/heldmem").resolve().parent.parent
HELDMEM = TREE / "bin/heldmem"
LIBRARY = TREE / "lib/libheldmem.so"
# In the checked one, a broken invariant kills the process. The test's rule needs checked = True.
BUILDS = {"shipped": LIBRARY, "checked": (RUNFILES / "allocator/libheldmem_checked.so").resolve()}
on_both_builds = pytest.mark.parametrize("build", BUILDS)
SYSTEM_LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")

BACKENDS = ["glibc", "jemalloc", "mimalloc"]
ALLOCATORS = {
    "glibc": None,
    "jemalloc": TREE / "lib/heldmem/libjemalloc.so.2",
    "mimalloc": TREE / "lib/heldmem/libmimalloc.so.3",
    "system-jemalloc": SYSTEM_LIBRARIES / "libjemalloc.so.2",
    "system-mimalloc": SYSTEM_LIBRARIES / "libmimalloc.so.2",
}
# Debian's package of a program or library, where the names differ.
PACKAGES = {
    "busybox": "busybox-static",
    "chromedriver": "chromium-driver",
    "dpkg-deb": "dpkg",
    "catalina.sh": "tomcat10-common",
    "h2.jar": "libh2-java",
    "libjemalloc.so.2": "libjemalloc2",
    "libmimalloc.so.2": "libmimalloc2.0",
    "initdb": "postgresql-15",
    "man": "man-db",
    "musl-gcc": "musl-tools",
    "netty-buffer.jar": "libnetty-java",
    "nginx": "nginx-light",
    "node": "nodejs",
    "promtool": "prometheus",
    "qemu-system-aarch64": "qemu-system-arm",
    "qemu-system-x86_64": "qemu-system-x86",
    "qemu-x86_64": "qemu-user",
    "redis-benchmark": "redis-server",
    "redis-cli": "redis-server",
    "setarch": "util-linux",
    "unshare": "util-linux",
}
NOBODY = 65534
KIB, MIB, GIB = 2**10, 2**20, 2**30

# Only a hang takes this long.
PATIENCE = 120
IS_WIDE = bool(os.environ.get("TESTS_WIDE"))


def wide(*values):
    """A case of a parametrized test that runs only with --config=wide."""
    return pytest.param(*values, marks=pytest.mark.wide)


def require(condition, *needs):
    """Skips on a user's machine, and fails in CI, which must provide everything."""
    if not condition:
        # tools/test_results.py reads this.
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs " + "; ".join(needs))


def package_of(name):
    return f"the package {PACKAGES.get(name, name)}"


def require_root():
    require(os.geteuid() == 0, "root")


def require_programs(*names, root=False):
    """Names all that is lacking at once, so that one round of installing is enough."""
    assert os.environ.get("TESTS_SEARCH_PATH"), "the test's rule needs searches_path = True"
    lacking = [package_of(name) for name in names if not shutil.which(name)]
    lacking += ["root"] * (root and os.geteuid() != 0)
    require(not lacking, *lacking)


def installed(name, root=False):
    require_programs(name, root=root)
    return shutil.which(name)


def system_file(path):
    require(Path(path).exists(), package_of(Path(path).name))
    return Path(path)


def allocator_library(name):
    return system_file(ALLOCATORS[name])


def program(name):
    return (RUNFILES / "tests/programs" / name).resolve()


def external(path):
    return (RUNFILES.parent / path).resolve()


def under_loader(version):
    """The start of a command that runs a program with another glibc."""
    loader = external(f"glibc{version}/loader")
    runtime = external("toolchain/lib/libstdc++.so.6").parent
    return [loader, "--library-path", f"{loader.parent}:{runtime}"]


def preload(backend="glibc", library=LIBRARY):
    return str(library) if backend == "glibc" else f"{library}:{allocator_library(backend)}"


def wait_until(read, what, holds=bool):
    """Returns the first reading that `holds` accepts."""
    deadline = time.monotonic() + PATIENCE
    while not holds(reading := read()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}; last saw {reading!r}"
        time.sleep(0.005)
    return reading


def reserve_port():
    """A port for a server that sets SO_REUSEADDR. The kernel gives it to nobody else."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        holder.detach()  # It stays bound until the tests end.
    return port


def heldmem(*arguments, check=True, command=HELDMEM, **options):
    options = {"text": True, "timeout": PATIENCE} | options
    result = subprocess.run([command, *map(str, arguments)], capture_output=True, **options)
    assert not check or result.returncode == 0, result.stderr
    return result


class Report(dict):
    def __init__(self, source, *options):
        super().__init__(json.loads(heldmem("report", "--format=json", *options, source).stdout))

    @classmethod
    def parse(cls, text):
        report = cls.__new__(cls)
        report.update(json.loads(text))
        return report

    def under(self, function):
        return [stack for stack in self["stacks"] if function in stack["frames"]]

    def total(self, function, key="bytes"):
        return sum(stack[key] for stack in self.under(function))

    def frames(self, function):
        [stack] = self.under(function)
        return stack["frames"]


class Process(subprocess.Popen):
    """A test program. It prints "NAME NUMBER..." lines and "ready", then reads a line."""

    def ready(self):
        self.truth = {}
        while (line := self.stdout.readline()) != "ready\n":
            assert line, f"ended with {self.wait()}: {self.stderr.read()}"
            name, *numbers = line.split()
            self.truth[name] = [int(number) for number in numbers]
        return self

    def tell(self, line=""):
        self.stdin.write(line + "\n")
        self.stdin.flush()
        return self

    def threads(self):
        return list(Path(f"/proc/{self.pid}/task").iterdir())

    def await_threads(self, count):
        """A thread that has been joined is still listed for a moment."""
        wait_until(self.threads, f"{count} threads", lambda threads: len(threads) == count)

    def resident(self, kind="Rss"):
        """Counted page by page. The figures in statm and status lag by a batch for each CPU."""
        rollup = Path(f"/proc/{self.pid}/smaps_rollup").read_text()
        return KIB * int(re.search(rf"^{kind}: +(\d+)", rollup, re.MULTILINE)[1])

    def finish(self):
        """Lets it end, which it must do cleanly, and returns its stderr."""
        _, errors = self.communicate(timeout=PATIENCE)
        assert self.returncode == 0, errors
        return errors


class Workspace:
    def __init__(self, folder, build="shipped"):
        self.folder = folder
        self.library = BUILDS[build]
        # The loader would only warn, and run the program without it.
        assert self.library.exists(), f"the test's rule does not provide the {build} library"
        self.snapshot_folder = folder / "snapshots"
        self.processes = []

    def environment(self, backend="glibc", **variables):
        """A variable that is None is left out."""
        merged = {
            "PATH": os.environ["PATH"],
            "HOME": self.folder,
            "LD_PRELOAD": preload(backend, self.library),
            "HELDMEM_DIR": self.snapshot_folder,
            "HELDMEM_SEED": 1,
        } | variables
        return {name: str(value) for name, value in merged.items() if value is not None}

    def start(self, *command, backend="glibc", options=None, **variables):
        pipe = subprocess.PIPE
        process = Process(
            list(map(str, command)),
            env=self.environment(backend, **variables),
            cwd=self.folder,
            text=True,
            start_new_session=True,
            **{"stdin": pipe, "stdout": pipe, "stderr": pipe} | (options or {}),
        )
        self.processes.append(process)
        return process

    def run(self, *command, seconds=PATIENCE, **keywords):
        process = self.start(*command, **keywords)
        output, errors = process.communicate(timeout=seconds)
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

    def profile(self, *command, **keywords):
        """Returns the truth that the program prints, and a report on it when it is ready."""
        process = self.start(*command, **keywords).ready()
        report = Report(self.signal(process))
        assert process.finish() == ""
        return process.truth, report

    def snapshots(self, pattern="*"):
        return sorted(self.snapshot_folder.glob(f"{pattern}.pb.gz"))

    def await_snapshots(self, count, pattern="*"):
        """Waits for `count` more than there are, by sequence number, since files may be pruned."""

        def latest():
            return max(
                (int(path.name.split("-")[-2]) for path in self.snapshots(pattern)), default=0
            )

        goal = latest() + count
        wait_until(latest, f"snapshot {goal}", lambda number: number >= goal)

    def signal(self, process, number=signal.SIGUSR2):
        """Returns the snapshot that the signal brings."""
        before = set(self.snapshots())
        process.send_signal(number)
        [new] = wait_until(lambda: set(self.snapshots()) - before, "a snapshot")
        return new

    def share(self, *programs):
        """Copies the tree and `programs` to where any user can run them."""
        self.folder.chmod(0o755)
        shutil.copytree(TREE, self.folder / "tree", copy_function=shutil.copy)
        shared = self.folder / "tree/lib/libheldmem.so"
        shared.unlink()
        shutil.copy(self.library, shared)
        return [Path(shutil.copy(path, self.folder)) for path in programs]

    def stop_all(self):
        for process in self.processes:
            # While its leader is not reaped, the group is certainly still ours.
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
