"""Locked-down containers under runc, whose root holds nothing but glibc 2.17."""

import contextlib
import json
import os
import shutil
import subprocess
import uuid

from harness import MIB, NOBODY, PATIENCE, RUNFILES, TREE, external, installed

GROWER = (RUNFILES / "tests/container/grower").resolve()
LIMIT = 256 * MIB
KILLED = 137
GLIBC = ["ld-linux-x86-64.so.2", "libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0"]
GLIBC += ["librt.so.1"]


def mount(destination, kind, source, *options):
    return {"destination": destination, "type": kind, "source": str(source), "options": options}


class Container:
    """`volume` outlives it, and is /snapshots inside."""

    def __init__(self, work):
        self.work = work
        self.name = f"heldmem-test-{uuid.uuid4().hex}"
        self.runc = [installed("runc", root=True), "--root", work.folder / "runc"]
        self.root = work.folder / "rootfs"
        (self.root / "lib64").mkdir(parents=True)
        for name in GLIBC:
            shutil.copy(external("glibc2.17/loader").parent / name, self.root / "lib64")
        shutil.copy(GROWER, self.root)
        self.volume = work.snapshot_folder
        self.volume.mkdir()
        os.chown(self.volume, NOBODY, NOBODY)
        self.user = NOBODY
        # Destination: source, and whether it can be written.
        self.binds = {"/opt/heldmem": (TREE, False), "/snapshots": (self.volume, True)}
        self.variables = {
            "LD_PRELOAD": "/opt/heldmem/lib/libheldmem.so",
            "HELDMEM_DIR": "/snapshots",
        }

    def start(self, *command, cgroup_namespace=True, writable_tmp=False):
        namespaces = ["pid", "network", "ipc", "uts", "mount"] + ["cgroup"] * cgroup_namespace
        spec = {
            "ociVersion": "1.0.2",
            "root": {"path": str(self.root), "readonly": True},
            "process": {
                "args": list(map(str, command)),
                "env": [f"{name}={value}" for name, value in self.variables.items()],
                "cwd": "/",
                "user": {"uid": self.user, "gid": self.user},
                "capabilities": {},
                "noNewPrivileges": True,
            },
            "mounts": [
                mount("/proc", "proc", "proc"),
                mount("/dev", "tmpfs", "tmpfs", "mode=755"),
                mount("/dev/pts", "devpts", "devpts", "newinstance", "ptmxmode=0666"),
                mount("/sys", "sysfs", "sysfs", "ro"),
                mount("/sys/fs/cgroup", "cgroup", "cgroup", "ro"),
                *[mount("/tmp", "tmpfs", "tmpfs", "mode=1777")] * writable_tmp,
                *(
                    mount(destination, "bind", source, "bind", "rw" if writable else "ro")
                    for destination, (source, writable) in self.binds.items()
                ),
            ],
            "linux": {
                # Relative, and so beneath the test's own.
                "cgroupsPath": self.name,
                "namespaces": [{"type": kind} for kind in namespaces],
                "resources": {"memory": {"limit": LIMIT, "swap": LIMIT}},
            },
        }
        (self.work.folder / "config.json").write_text(json.dumps(spec))
        return self.work.start(*self.runc, "run", self.name, LD_PRELOAD=None)

    def run(self, *command, **options):
        process = self.start(*command, **options)
        output, errors = process.communicate(timeout=PATIENCE)
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

    def exec(self, *command):
        result = self.work.run(*self.runc, "exec", self.name, *command, LD_PRELOAD=None)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def host_pid(self):
        return json.loads(subprocess.check_output([*self.runc, "state", self.name]))["pid"]


@contextlib.contextmanager
def make_container(work):
    container = Container(work)
    try:
        yield container
    finally:
        subprocess.run([*container.runc, "delete", "--force", container.name], capture_output=True)
