"""The shape of the files that we ship."""

import re
import subprocess

import pytest
from harness import HELDMEM, LIBRARY, external

# musl's loader takes each of these for itself.
LIBC_PARTS = {"libc.so.6", "libdl.so.2", "libpthread.so.0"}


def objdump(*arguments):
    command = [external("toolchain/bin/x86_64-conda-linux-gnu-objdump"), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_library_needs_only_glibc_2_17():
    headers = objdump("-p", LIBRARY)
    assert set(re.findall(r"NEEDED +(\S+)", headers)) <= LIBC_PARTS
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", headers)) <= 17
    assert not re.search("RPATH|RUNPATH", headers)


def test_command_needs_nothing():
    assert not re.search("NEEDED|INTERP", objdump("-p", HELDMEM))
    # A weak reference that was not linked in would be a call to address 0.
    assert not re.search(r"\*UND\*.*pthread", objdump("-t", HELDMEM))


def test_exports_only_what_it_interposes():
    def exports(path):
        return {line.split()[-1] for line in objdump("-T", path).splitlines() if " .text" in line}

    libc = external("glibc2.39/loader").parent / "libc.so.6"
    known = exports(libc) | exports(external("toolchain/lib/libstdc++.so.6"))
    assert exports(LIBRARY) - known == {
        "free_sized",
        "free_aligned_sized",
        "heldmem_v1_pool_alloc",
        "heldmem_v1_pool_free",
        "heldmem_v1_pool_release",
    }


def fast_path(function):
    """The instructions up to the jump to the backend, without their addresses."""
    listing = objdump(f"--disassemble={function}", "--no-show-raw-insn", LIBRARY)
    path = []
    for mnemonic, operands in re.findall(r"^ +[0-9a-f]+:\t(\w+) *(\S*)", listing, re.MULTILINE):
        operands = re.sub(r"0x[0-9a-f]+\(%rip\)", "GLOBAL", operands)
        path.append(f"{mnemonic} {re.sub(r'^[0-9a-f]+$', 'SLOW', operands)}")
        if path[-1] == "jmp *GLOBAL":
            break
    return path


def test_fast_path_is_twelve_instructions_with_no_shared_write():
    assert fast_path("malloc") == [
        "mov GLOBAL,%rax",
        "sub %rdi,%fs:(%rax)",
        "jbe SLOW",
        "jmp *GLOBAL",
    ]
    assert fast_path("free") == [
        "imul $0x278dde7,%rdi,%rax",
        "shr $0x20,%rax",
        "mov GLOBAL,%rcx",
        "and (%rcx),%eax",
        "cmpb $0xff,0x4(%rcx,%rax,1)",
        "jne SLOW",
        "nopl 0x0(%rax,%rax,1)",  # A no-op, which moves the jump off a boundary.
        "jmp *GLOBAL",
    ]


@pytest.mark.parametrize("function", ["malloc", "free"])
def test_no_jump_touches_a_32_byte_boundary(function):
    listing = objdump(f"--disassemble={function}", "--wide", LIBRARY)
    jumps = re.findall(r"^ +([0-9a-f]+):\t([0-9a-f ]+)\tj", listing, re.MULTILINE)
    assert len(jumps) >= 2
    for address, encoding in jumps:
        assert int(address, 16) % 32 + len(encoding.split()) < 32, listing
