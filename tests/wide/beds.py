"""The glibc and the kernel of other Debian releases, and a virtual machine that boots them."""

import os
import shlex
import shutil
import subprocess
import tarfile
from pathlib import Path

from harness import LIBRARY, MIB, RUNFILES, installed, require, require_programs

# Emulation on a busy machine is slow.
PATIENCE = 1500


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, timeout=PATIENCE, **options)
    assert result.returncode == 0, (result.stdout + result.stderr)[-4000:]
    return result.stdout


def mirror():
    """The one that this machine's apt uses."""
    query = ["indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian"]
    found = run("apt-get", *query, text=True).split()
    require(found, "Debian's package lists, from apt-get update")
    return found[0]


class Bed:
    """TEST_BEDS may name a folder in which to keep the downloads."""

    def __init__(self, suite, scratch):
        require_programs("debootstrap", "dpkg-deb", root=True)
        self.folder = Path(os.environ.get("TEST_BEDS", scratch)) / suite
        self.root = self.folder / "unpacked"
        if not self.root.exists():
            self.fetch(suite)
        [self.loader] = self.root.glob("**/x86_64-linux-gnu/ld-linux-x86-64.so.2")
        self.under_loader = [self.loader, "--library-path", self.loader.parent]

    def fetch(self, suite):
        packages = self.folder / "var/cache/apt/archives"
        if not list(packages.glob("linux-image-cloud*.deb")):
            options = ["--download-only", "--variant=minbase", "--include=linux-image-cloud-amd64"]
            run("debootstrap", *options, suite, self.folder, mirror())
        unpacking = self.folder / "unpacking"
        for pattern in "libc6_*.deb", "linux-image-*.deb", "linux-binary-*.deb":
            for package in packages.glob(pattern):
                run("dpkg-deb", "--extract", package, unpacking)
        unpacking.rename(self.root)

    def boot(self, folder, cases):
        """Each case is the arguments of `run` in init.sh. Returns the folder of their results."""
        require_programs("qemu-system-x86_64", "busybox")
        image = folder / "image"
        for name in "bin", "dev", "lib", "lib64", "proc", "sys":
            (image / name).mkdir(parents=True)
        for name in "libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0":
            shutil.copy(self.loader.parent / name, image / "lib")
        shutil.copy(LIBRARY, image / "lib")
        shutil.copy(self.loader, image / "lib64")
        for program in installed("busybox"), "tests/container/grower", "tests/programs/memory":
            shutil.copy(RUNFILES / program, image / "bin")
        shutil.copy(RUNFILES / "tests/wide/init.sh", image / "init")
        (image / "init").chmod(0o755)
        (image / "cases").write_text("".join(f"run {shlex.join(case)}\n" for case in cases))
        names = "\n".join(str(path.relative_to(image)) for path in image.rglob("*"))
        archive = run("busybox", "cpio", "-oHnewc", input=names.encode(), cwd=image)
        (folder / "initrd").write_bytes(archive)

        [kernel] = [path for path in self.root.glob("**/vmlinuz*") if path.stat().st_size > MIB][:1]
        command = ["qemu-system-x86_64", "-accel", "tcg", "-m", "768", "-nodefaults", "-no-reboot"]
        command += ["-display", "none", "-serial", f"file:{folder}/console"]
        command += ["-kernel", kernel, "-initrd", folder / "initrd"]
        command += ["-append", "console=ttyS0 loglevel=1 panic=-1 mitigations=off"]
        for disk in "swap", "results":
            with open(folder / disk, "wb") as file:
                file.truncate(256 * MIB)
            command += ["-drive", f"file={folder / disk},format=raw,if=none,cache=unsafe,id={disk}"]
            command += ["-device", f"nvme,drive={disk},serial={disk}"]
        run(*command, stdin=subprocess.DEVNULL)
        print((folder / "console").read_text(errors="replace"))
        with tarfile.open(folder / "results") as results:
            assert results.getnames(), "the machine stopped early"
            results.extractall(folder / "out", filter="data")
        return folder / "out"
