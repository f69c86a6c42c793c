"""Runs programs in interleaved rounds, and turns the results into figures with intervals."""

import math
import os
import resource
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
Command = Sequence[str | Path | int]


@dataclass(frozen=True)
class Setup:
    """One way to run a program."""

    name: str
    preload: Sequence[Path] = ()
    variables: dict[str, str] = field(default_factory=dict)
    java_flags: Sequence[str] = ()

    def environment(self) -> dict[str, str]:
        preload = {"LD_PRELOAD": ":".join(map(str, self.preload))} if self.preload else {}
        return {"PATH": os.environ["PATH"], "PYTHONMALLOC": "malloc", **preload, **self.variables}

    def start(self, command: Command) -> subprocess.Popen[str]:
        return subprocess.Popen(
            list(map(str, command)),
            env=self.environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )

    def output(self, command: Command) -> str:
        process = self.start(command)
        output = process.communicate()[0]
        self._require_success(command, process)
        return output

    def cpu_seconds(self, command: Command) -> float:
        process = self.start(command)
        seconds = cpu_seconds_of(process)
        self._require_success(command, process)
        return seconds

    def _require_success(self, command: Command, process: subprocess.Popen[str]) -> None:
        if process.returncode != 0:
            raise RuntimeError(f"{command[0]} failed under {self.name}: {process.returncode}")

    def instructions(self, command: Command) -> int:
        with tempfile.TemporaryDirectory() as folder:
            self.output([*cachegrind(folder), *command])
            return count_instructions(folder)


def usage_of(process: subprocess.Popen[str]) -> resource.struct_rusage:
    """Waits for its end. Its children count in."""
    assert process.stdin and process.stdout
    process.stdin.close()
    with process.stdout:
        process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return usage


def cpu_seconds_of(process: subprocess.Popen[str]) -> float:
    usage = usage_of(process)
    return usage.ru_utime + usage.ru_stime


def cachegrind(folder: str) -> list[str]:
    flags = ["--tool=cachegrind", "--cache-sim=no", "--trace-children=yes"]
    return ["valgrind", *flags, f"--cachegrind-out-file={folder}/%p"]


def count_instructions(folder: str) -> int:
    return sum(int(file.read_text().rsplit("summary:")[-1]) for file in Path(folder).iterdir())


def interleave(
    setups: Sequence[Setup], rounds: int, measure: Callable[[Setup], T]
) -> dict[str, list[T]]:
    """Each round goes the other way, so that a drift in the machine's speed favours nobody."""
    results: dict[str, list[T]] = {setup.name: [] for setup in setups}
    for number in range(rounds):
        for setup in setups if number % 2 == 0 else reversed(setups):
            results[setup.name].append(measure(setup))
    return results


def share_one_cpu(
    setups: Sequence[Setup], rounds: int, measure: Callable[[Setup], T]
) -> dict[str, list[T]]:
    """Runs each round's programs at once, so that all meet the same changes in speed."""
    results: dict[str, list[T]] = {setup.name: [] for setup in setups}
    cpu = {max(os.sched_getaffinity(0))}
    with ThreadPoolExecutor(len(setups), initializer=lambda: os.sched_setaffinity(0, cpu)) as pool:
        for number in range(rounds):
            first = number % len(setups)
            order = [*setups[first:], *setups[:first]]
            for setup, result in zip(order, pool.map(measure, order), strict=True):
                results[setup.name].append(result)
    return results


@dataclass(frozen=True)
class Figure:
    """A median, and the order statistics that bound it with 95% confidence."""

    median: float
    low: float
    high: float

    @staticmethod
    def of(values: Sequence[float]) -> "Figure":
        ordered = sorted(values)
        rank = max(0, math.floor(len(values) / 2 - 0.98 * math.sqrt(len(values))))
        return Figure(statistics.median(ordered), ordered[rank], ordered[-1 - rank])

    def text(self, digits: int) -> str:
        return f"{self.median:.{digits}f} ({self.low:.{digits}f} to {self.high:.{digits}f})"


def ratio(profiled: Sequence[float], bare: Sequence[float]) -> Figure:
    return Figure.of([a / b for a, b in zip(profiled, bare, strict=True)])


def differences(profiled: Sequence[float], bare: Sequence[float]) -> list[float]:
    return [a - b for a, b in zip(profiled, bare, strict=True)]


def added(profiled: Sequence[float], bare: Sequence[float]) -> Figure:
    return Figure.of(differences(profiled, bare))


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"\n{title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |", flush=True)
