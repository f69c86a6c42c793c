"""The shape of the files that we ship for aarch64."""

import re
import subprocess

from harness import HELDMEM, LIBRARY, RUNFILES, external, installed


def objdump(*arguments):
    command = [external("aarch64/bin/aarch64-conda-linux-gnu-objdump"), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_library_loads_under_glibc_2_17_and_musl_with_any_page():
    headers = objdump("-p", LIBRARY)
    assert set(re.findall(r"NEEDED +(\S+)", headers)) <= {
        "libc.so.6",
        "libdl.so.2",
        "libpthread.so.0",
    }
    assert set(re.findall(r"GLIBC_[\d.]+", headers)) == {"GLIBC_2.17"}
    assert set(re.findall(r"LOAD off .* align (\S+)", headers)) == {"2**16"}


def test_command_needs_nothing():
    assert not re.search("NEEDED|INTERP", objdump("-p", HELDMEM))
    assert not re.search(r"\*UND\*.*pthread|debuginfod_init", objdump("-t", HELDMEM))


def test_package_is_for_arm64():
    command = [installed("dpkg-deb"), "--field", RUNFILES / "packaging/heldmem.deb"]
    fields = subprocess.check_output(command, text=True)
    assert "Architecture: arm64" in fields and re.search(r"Version: \d", fields)


def fast_path(function):
    """The mnemonics up to the jump to the backend."""
    listing = objdump(f"--disassemble={function}", "--no-show-raw-insn", LIBRARY)
    path = re.findall(r"^ +[0-9a-f]+:\t(\S+)", listing, re.MULTILINE)
    return " ".join(path[: path.index("br") + 1])


def test_fast_path_has_no_barrier_call_or_shared_write():
    assert fast_path("malloc") == "adrp ldr mrs ldr subs str b.ls adrp ldr mov br"
    assert fast_path("free") == "mov adrp movk mul lsr ldr ldr and ldrb cmp b.ne adrp ldr mov br"
