"""The profilers that are compared, each beside the same allocator without it."""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from measure import Setup

RUNFILES = Path.cwd()
HELDMEM = (RUNFILES / "tree/bin/heldmem").resolve()
WORKLOADS = RUNFILES / "bench/workloads"
LIB = HELDMEM.parent.parent / "lib"
SYSTEM = Path("/usr/lib/x86_64-linux-gnu")


@dataclass(frozen=True)
class Contestant:
    profiled: Setup
    bare: Setup

    @property
    def name(self) -> str:
        return self.profiled.name


def _wrapped(name: str, backend: list[Path], shim: list[Path]) -> Contestant:
    return Contestant(
        Setup(f"heldmem, {name}", [LIB / "libheldmem.so", *backend]),
        Setup(name, [*shim, *backend]),
    )


GLIBC = _wrapped("glibc", [], [])
OURS = [
    GLIBC,
    _wrapped("jemalloc", [LIB / "heldmem/libjemalloc.so.2"], []),
    _wrapped(
        "mimalloc", [LIB / "heldmem/libmimalloc.so.3"], [RUNFILES / "bench/libbare_mimalloc.so"]
    ),
]


def is_there(path: str | Path, package: str) -> bool:
    found = Path(path).is_file() or shutil.which(path) is not None
    if not found:
        print(f"Leaving out {path}: install {package}.", file=sys.stderr)
    return found


def peers() -> list[Contestant]:
    """Debian's builds, each sampling once in 512 KiB if it samples at all."""
    found = []
    if is_there(jemalloc := SYSTEM / "libjemalloc.so.2", "libjemalloc2"):
        profiled = Setup("jemalloc prof", [jemalloc], {"MALLOC_CONF": "prof:true"})
        found.append(Contestant(profiled, Setup("Debian's jemalloc", [jemalloc])))
    if is_there(tcmalloc := SYSTEM / "libtcmalloc.so.4", "libgoogle-perftools4"):
        profiled = Setup("gperftools", [tcmalloc], {"TCMALLOC_SAMPLE_PARAMETER": "524288"})
        found.append(Contestant(profiled, Setup("tcmalloc", [tcmalloc])))
    if is_there(heaptrack := Path("/usr/lib/heaptrack/libheaptrack_preload.so"), "heaptrack"):
        # Without the processes that would read and compress its log.
        profiled = Setup("heaptrack", [heaptrack], {"DUMP_HEAPTRACK_OUTPUT": "/dev/null"})
        found.append(Contestant(profiled, GLIBC.bare))
    return found


def setups_of(contestants: list[Contestant]) -> list[Setup]:
    both = [setup for each in contestants for setup in (each.bare, each.profiled)]
    return list({setup.name: setup for setup in both}.values())
