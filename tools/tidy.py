"""Runs clang-tidy on sources, each with the flags that Bazel compiles it with.

usage: tidy.py TOOLCHAIN CROSS_TOOLCHAIN EXECUTION_ROOT SOURCE...

It reads the output of `bazel aquery --output=jsonproto`.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FLAGS_WITH_OUTPUT = {"-c", "-o", "-MF"}
GCC_ONLY_FLAGS = (
    "-MD",
    "-fno-canonical-system-headers",
    "-fno-toplevel-reorder",
    "-frandom-seed",
    "-specs",
)


def clang_flags(gcc_arguments: list[str]) -> list[str]:
    flags = []
    arguments = iter(gcc_arguments)
    for argument in arguments:
        if argument in FLAGS_WITH_OUTPUT:
            next(arguments)
        elif not argument.startswith(GCC_ONLY_FLAGS):
            flags.append(argument)
    return flags


def read_build_flags() -> dict[str, list[str]]:
    commands = (action["arguments"] for action in json.load(sys.stdin)["actions"])
    flags = {command[command.index("-c") + 1]: clang_flags(command[1:]) for command in commands}
    # The shipped library has its own copies of the generated units, with the checks left out.
    return {source: each for source, each in flags.items() if "-ST-" not in source}


def units_of(sources: list[str], built: Iterable[str], execution_root: str) -> list[str]:
    """What to check, the largest first so that no core is left with a long one at the end."""
    sizes = {source: Path(source).stat().st_size for source in sources}
    # The sources of a unity_library are checked as they are compiled: together.
    for unit in filter(is_unity, built):
        parts = sizes.keys() & re.findall(r'"(.*)"', Path(execution_root, unit).read_text())
        if parts:
            sizes[unit] = sum(map(sizes.pop, parts))
    return sorted(sizes, key=sizes.__getitem__, reverse=True)


def is_unity(unit: str) -> bool:
    return unit.endswith(".unity.cc")


def target_flags(cpu: str, toolchain: str) -> list[str]:
    target = f"{cpu}-conda-linux-gnu"
    sysroot = f"{toolchain}/{target}/sysroot"
    # Warnings are GCC's job.
    return [f"--target={target}", f"--sysroot={sysroot}", f"--gcc-toolchain={toolchain}", "-w"]


def main() -> int:
    toolchain, cross_toolchain, execution_root, *sources = sys.argv[1:]
    build_flags = read_build_flags()

    def tidy(source: str) -> subprocess.CompletedProcess[str]:
        # Some programs are compiled by scripts, which Bazel knows nothing of.
        flags = build_flags.get(source, ["-std=c++20"] if source.endswith(".cc") else [])
        common_flags = target_flags("x86_64", toolchain)
        if source.startswith("platform/aarch64/"):
            common_flags = [*target_flags("aarch64", cross_toolchain), f"-iquote{os.getcwd()}"]
        # A generated file has no .clang-tidy above it.
        generated = [f"--config-file={os.path.abspath('.clang-tidy')}", source]
        target = generated if is_unity(source) else [os.path.abspath(source)]
        return subprocess.run(
            ["clang-tidy", "--quiet", *target, "--", *common_flags, *flags],
            cwd=execution_root,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    failed = False
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for result in pool.map(tidy, units_of(sources, build_flags, execution_root)):
            if result.returncode != 0:
                print(result.stdout, end="", flush=True)
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
