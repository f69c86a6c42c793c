"""An emulated aarch64 machine with a real kernel, the installed tree, and a shell."""

import base64
import gzip
import os
import select
import shlex
import shutil
import subprocess

from harness import BUILDS, IS_WIDE, RUNFILES, TREE, Report, external, require_programs

# Emulation on a busy machine is slow.
PATIENCE = 900
LIBRARY = "/opt/heldmem/lib/libheldmem.so"
PRELOADS = {
    "glibc": LIBRARY,
    "checked": "/t/libheldmem_checked.so",
    "jemalloc": f"{LIBRARY}:/opt/heldmem/lib/heldmem/libjemalloc.so.2",
    "mimalloc": f"{LIBRARY}:/opt/heldmem/lib/heldmem/libmimalloc.so.3",
}
PROGRAMS = ["tests/hazards/*", "tests/programs/*", "tests/java/*", "unwind/*_test"]
PROGRAMS += ["tests/container/grower", "tests/scan/leaks"]
UNNEEDED = shutil.ignore_patterns(
    "doc", "man", "locale", "gconv", "perl*", "linux-image*", "kernel"
)


def packages(name):
    return external(f"{name}/mark").parent


def cross_compiler():
    return external("aarch64/bin/aarch64-conda-linux-gnu-gcc")


def build_kernel(scratch):
    """It is kept beside its source."""
    kernel = packages("linux_source") / "Image-64k"
    if not kernel.exists():
        require_programs("bc", "bison", "flex", "gcc", "make")
        [source] = packages("linux_source").glob("usr/src/linux-source-*.tar.xz")
        subprocess.run(["tar", "-xf", source, "--strip-components=1"], cwd=scratch, check=True)
        shutil.copy(
            RUNFILES / "tests/aarch64/kernel.config", scratch / "kernel/configs/ours.config"
        )
        make = ["make", "-s", "ARCH=arm64", f"CROSS_COMPILE={str(cross_compiler())[:-3]}"]
        for goal in ["tinyconfig"], ["ours.config"], [f"-j{os.cpu_count()}", "Image"]:
            subprocess.run(make + goal, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
        shutil.copy(scratch / "arch/arm64/boot/Image", kernel)
    return kernel


def find_kernel(page_kib, scratch):
    if page_kib == 64:
        return build_kernel(scratch)
    [kernel] = packages("aarch64_machine" if page_kib == 4 else "aarch64_machine_wide").glob(
        "boot/vmlinuz-*"
    )
    return kernel


def pack(folder, more_programs=()):
    """Returns the machine's whole file system."""
    require_programs("busybox", "qemu-system-aarch64")
    root = folder / "root"
    usr = packages("aarch64_machine") / "usr"
    if IS_WIDE:
        for part in "usr", "etc":
            shutil.copytree(
                packages("aarch64_machine_wide") / part, root / part, symlinks=True, ignore=UNNEEDED
            )
        shutil.copy(usr / "lib/aarch64-linux-musl/libc.so", root / "usr/lib/ld-musl-aarch64.so.1")
    else:
        libraries = "lib/aarch64-linux-gnu"
        shutil.copytree(usr / libraries, root / "usr" / libraries, symlinks=True, ignore=UNNEEDED)
        shutil.copy(usr / "lib/ld-linux-aarch64.so.1", root / "usr/lib")
    for name in "bin", "dev", "proc", "sys", "t", "tmp":
        (root / name).mkdir()
    (root / "tmp").chmod(0o1777)
    (root / "lib").symlink_to("usr/lib")
    shutil.copy(usr / "bin/busybox", root / "bin")
    shutil.copytree(TREE, root / "opt/heldmem", copy_function=shutil.copy)
    programs = [path for pattern in PROGRAMS for path in RUNFILES.glob(pattern) if path.is_file()]
    for path in [BUILDS["checked"], *programs, *more_programs]:
        shutil.copy(path, root / "t")
    shutil.copy(RUNFILES / "tests/aarch64/init.sh", root / "init")
    (root / "init").chmod(0o755)
    archive = "busybox find . | busybox cpio -oHnewc >../initrd"
    subprocess.run(archive, shell=True, cwd=root, check=True, capture_output=True)
    shutil.rmtree(root)
    return folder / "initrd"


class Machine:
    def __init__(self, kernel, files):
        # The cheaper way to sign return addresses still signs them.
        command = ["qemu-system-aarch64", "-M", "virt", "-cpu", "max,pauth-impdef=on,sve256=on"]
        command += ["-smp", "2", "-m", "4096", "-nodefaults", "-no-reboot", "-display", "none"]
        command += ["-serial", "stdio", "-kernel", kernel, "-initrd", files, "-append"]
        command += [
            "console=ttyAMA0 loglevel=0 panic=-1 mitigations=off transparent_hugepage=never"
        ]
        self.qemu = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )
        self._answer()

    def _answer(self):
        text = b""
        while b"@end" not in text[-20:] or not text.endswith(b"\n"):
            is_ready = select.select([self.qemu.stdout], [], [], PATIENCE)[0]
            more = self.qemu.stdout.read(1 << 16) if is_ready else b""
            assert more, f"the machine has stopped or hangs: {text[-2000:]}"
            text += more
        output, status = text.rsplit(b"@end", 1)
        return int(status), output

    def run(self, script):
        """Returns its status and all that it printed."""
        self.qemu.stdin.write(base64.b64encode(script.encode()) + b"\n")
        status, output = self._answer()
        return status, gzip.decompress(base64.b64decode(output)).decode(errors="replace")

    def check(self, script):
        status, output = self.run("set -e\n" + script)
        assert status == 0, output
        return output

    def profile(self, *command, backend="glibc", **variables):
        """Returns the truth that the program prints, and a report on it when it is ready."""
        words = preloaded(*command, backend=backend, **variables)
        output = self.check(
            f"start {words}; cat truth; heldmem report --timeout=10m --format=json $pid; finish"
        )
        truth, report = output.split("ready\n", 1)
        lines = (line.split() for line in truth.splitlines())
        return {name: list(map(int, rest)) for name, *rest in lines if rest}, Report.parse(report)

    def stop(self):
        self.qemu.kill()
        self.qemu.wait()


def preloaded(*command, backend="glibc", **variables):
    """The arguments of env."""
    variables["LD_PRELOAD"] = PRELOADS[backend]
    # The machine is that much slower than a real one.
    variables["HELDMEM_WAIT"] = "2s"
    return shlex.join(
        [f"{name}={value}" for name, value in variables.items()] + list(map(str, command))
    )
