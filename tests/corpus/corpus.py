"""Runs the scenes that scene.h declares, and scores heldmem's verdicts on them."""

import contextlib
import ctypes
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from conftest import Cgroup, own_cgroup
from harness import (
    ALLOCATORS,
    BACKENDS,
    MIB,
    RUNFILES,
    SYSTEM_LIBRARIES,
    TREE,
    Workspace,
    heldmem,
    wait_until,
)

PROGRAMS = RUNFILES / "tests/corpus/scenes"
SQLITE = SYSTEM_LIBRARIES / "libsqlite3.so.0"
ALARMS = {"leak", "retention", "outside_malloc", "page_cache"}
# A scene takes 7 s and 80 MiB on average.
AT_ONCE = 20
SCENE_SECONDS = 7
LEAST_RIGHT = 0.97


@dataclass
class Needs:
    """A backend's name, NAME=value, limit=MIB, sockets, disk, sqlite and huge_pages."""

    backend: str = "glibc"
    variables: dict = field(default_factory=dict)
    limit: int = 0
    # Socket buffers are charged to its cgroup.
    sockets: bool = False
    # Its working folder is not in memory.
    disk: bool = False
    sqlite: bool = False
    huge_pages: bool = False

    @classmethod
    def parse(cls, words):
        needs = cls()
        for word in words.split():
            name, _, value = word.partition("=")
            if name in BACKENDS:
                needs.backend = name
            elif name == "limit":
                needs.limit = int(value) * MIB
            elif name.isupper():
                needs.variables[name] = value
            else:
                assert getattr(needs, name) is False
                setattr(needs, name, True)
        return needs

    def lacking(self):
        """What this machine does not provide, if anything."""
        if self.limit and os.geteuid() != 0:
            return "root"
        if self.limit and not ((own := own_cgroup()) and os.access(own, os.W_OK)):
            return "a memory cgroup of version 1 that can be written"
        if self.disk and subprocess.getoutput("stat -f -c %T /tmp") == "tmpfs":
            return "/tmp on a disk"
        if self.sqlite and not SQLITE.exists():
            return "the package sqlite3"
        modes = Path("/sys/kernel/mm/transparent_hugepage/enabled")
        if self.huge_pages and (not modes.exists() or "[never]" in modes.read_text()):
            return "transparent huge pages"
        return None


@dataclass
class Scene:
    program: Path
    title: str
    verdict: str
    name: str
    may_name: str
    needs: Needs

    @property
    def healthy(self):
        return self.verdict == "steady/none"


def all_scenes():
    scenes = {}
    for program in sorted(PROGRAMS.iterdir()):
        for line in subprocess.check_output([program], text=True).splitlines():
            title, *labels, needs = line.split("\t")
            assert title not in scenes, f"two scenes are called {title}"
            scenes[title] = Scene(program, title, *labels, Needs.parse(needs))
    return scenes


def remove_segments(creator, since):
    """Removes the System V segments of a process that has ended and is not yet reaped."""
    header, *rows = map(str.split, Path("/proc/sysvipc/shm").read_text().splitlines())
    for segment in (dict(zip(header, map(int, row), strict=True)) for row in rows):
        if segment["cpid"] == creator and segment["ctime"] >= since:
            ctypes.CDLL(None).shmctl(segment["shmid"], 0, None)  # IPC_RMID


def end(process, tag, since):
    """Lets a scene end, or else kills it, and removes what it left."""
    process.stdin.close()
    if process.returncode is None:
        ended = os.WEXITED | os.WNOWAIT
        deadline = time.monotonic() + 10
        while not os.waitid(os.P_PID, process.pid, ended | os.WNOHANG):
            if time.monotonic() > deadline:
                os.killpg(process.pid, signal.SIGKILL)
            time.sleep(0.02)
    remove_segments(process.pid, since)
    for path in Path("/dev/shm").glob(f"{tag}-*"):
        path.unlink()
    process.wait()
    process.stdout.close()
    process.stderr.close()


@contextlib.contextmanager
def playing(scene, seed=1, tree=TREE, **variables):
    """Plays a scene until it is ready. Yields a function that takes a snapshot of it."""
    needs = scene.needs
    with contextlib.ExitStack() as stack:
        folder = Path(tempfile.mkdtemp(prefix="heldmem-corpus-", dir="/tmp"))
        stack.callback(shutil.rmtree, folder)
        command = [scene.program.resolve(), scene.title, folder.name]
        if needs.limit:
            cgroup = Cgroup(own_cgroup())
            stack.callback(cgroup.remove)
            cgroup.limit(needs.limit)
            if needs.sockets:
                # Version 1 counts them only under a limit of their own.
                (cgroup.folder / "memory.kmem.tcp.limit_in_bytes").write_text(str(needs.limit))
            # preexec_fn is not safe beside threads.
            enter = 'echo 0 >"$0/cgroup.procs" && exec "$@"'
            command = ["sh", "-c", enter, cgroup.folder, *command]
        libraries = [tree / "lib/libheldmem.so"]
        if allocator := ALLOCATORS[needs.backend]:
            libraries.append(tree / allocator.relative_to(TREE))
        if needs.sqlite:
            libraries.append(SQLITE)
        work = Workspace(folder)
        since = int(time.time()) - 1
        process = work.start(
            *command,
            LD_PRELOAD=":".join(map(str, libraries)),
            HELDMEM_SEED=seed,
            **needs.variables | variables,
        )
        stack.callback(end, process, folder.name, since)
        process.ready()

        def snapshot():
            # Near its limit, a scene also writes snapshots of its own accord.
            before = set(work.snapshots("*-signal"))
            process.send_signal(signal.SIGUSR2)

            def written():
                time.sleep(0.05)
                assert process.poll() is None, f"{scene.title} ended: {process.stderr.read()}"
                return set(work.snapshots("*-signal")) - before

            [new] = wait_until(written, f"a snapshot of {scene.title}")
            return new

        yield snapshot


def report_on(snapshot, tree=TREE):
    command = tree / "bin/heldmem"
    return json.loads(heldmem("report", "--format=json", snapshot, command=command).stdout)


def mentions(text, pattern):
    return bool(pattern and re.search(rf"(?<!\w)({pattern})(?!\w)", text))


class Answer:
    """What a report says of a scene."""

    def __init__(self, scene, seed, report):
        self.scene, self.seed = scene, seed
        verdict = report["verdict"]
        self.kind, self.text = verdict["kind"], verdict["text"]
        self.verdict = f"{self.kind}/{verdict.get('cause')}"
        [finding, *_] = report.get("findings") or [None]
        self.name = (finding and finding["name"]) or ""
        if scene.name:
            # Where there is no finding, only the text can name anything.
            is_named_right = mentions(self.name if finding else self.text, scene.name)
        else:
            blames_code = self.name and finding["frames"]
            is_named_right = not blames_code or mentions(self.name, scene.may_name)
        self.right = self.verdict == scene.verdict and is_named_right
        self.missed = not scene.healthy and self.kind == "steady"
        self.false_alarm = scene.healthy and self.kind in ALARMS

    def __repr__(self):
        scene = self.scene
        return (
            f"{scene.title}, seed {self.seed}: {self.verdict} {self.name!r} "
            f"for {scene.verdict} {scene.name!r}: {self.text}"
        )


def in_parallel(function, items, at_once):
    pool = ThreadPoolExecutor(at_once)
    try:
        return list(pool.map(lambda item: function(*item), items))
    finally:
        pool.shutdown(cancel_futures=True)


def run(scenes, seeds, folder, tree=TREE, at_once=AT_ONCE):
    """Leaves one snapshot of each run in `folder`, and returns the answers."""
    # Held while a scene waits for its start. Spread out, set-ups do not slow each other.
    gate = threading.Lock()

    def run_one(scene, seed):
        with gate:
            time.sleep(SCENE_SECONDS / at_once * 0.8)
        kept = folder / f"{scene.title}-{seed}.pb.gz"
        with playing(scene, seed, tree) as snapshot:
            shutil.move(snapshot(), kept)
        return Answer(scene, seed, report_on(kept, tree))

    return in_parallel(run_one, [(scene, seed) for seed in seeds for scene in scenes], at_once)


def rescore(scenes, folder, tree=TREE):
    """The answers for the snapshots that `run` left."""

    def score(scene, path):
        seed = int(path.name.removesuffix(".pb.gz").rpartition("-")[2])
        return Answer(scene, seed, report_on(path, tree))

    kept = [(scene, path) for scene in scenes for path in folder.glob(f"{scene.title}-*.pb.gz")]
    return in_parallel(score, kept, os.cpu_count())
