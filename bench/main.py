"""Prints heldmem's overhead beside that of its peers, as Markdown tables."""

import argparse
import contextlib
import os
import tempfile
from pathlib import Path

import attach
import loops
import programs
import python
import scale
import scan
import waits


def main() -> None:
    names = [
        "loops",
        "programs",
        "longer",
        "allocating",
        "java",
        "python",
        "scale",
        "waits",
        "scan",
        "attach",
    ]
    parser = argparse.ArgumentParser(prog="tools/bazel run //bench --", description=__doc__)
    parser.add_argument("tables", nargs="*", choices=names, help="default: all")
    parser.add_argument("--rounds", type=int, default=21, help="more narrow the intervals")
    parser.add_argument("--async-profiler", type=Path, metavar="libasyncProfiler.so")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds: expected a number from 1")
    agent = options.async_profiler
    if agent:
        agent = Path(os.environ.get("BUILD_WORKING_DIRECTORY", ".")) / agent
        if not agent.is_file():
            parser.error(f"--async-profiler: there is no file {agent}")

    tables = {
        "loops": loops.run,
        "programs": programs.run,
        "longer": programs.run_longer,
        "allocating": programs.run_allocating,
        "java": lambda rounds: programs.run_java(rounds, agent),
        "python": python.run,
        "scale": scale.run,
        "waits": waits.run,
        "scan": scan.run,
        "attach": attach.run,
    }
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name in options.tables or names:
            tables[name](options.rounds)


if __name__ == "__main__":
    main()
