"""Sums up the test cases of one `bazel test`, cached ones included.

usage: test_results.py (counts | skipped) BUILD_EVENT_JSON_FILE

`counts` prints how many passed and how many failed. `skipped` prints one line that says how to
run those that were skipped, if any were.
"""

import json
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree

# A test that lacks something gives the reason "needs A; B", as tests/harness.py writes it.
NEEDS = "needs "
PACKAGE = "the package "


@dataclass
class Results:
    passed: int = 0
    failed: int = 0
    # The reason by target and case, so that a case that is run many times counts once.
    skipped: dict[tuple[str, str, str], str] = field(default_factory=dict)


def read_cases(result: dict[str, Any]) -> list[ElementTree.Element]:
    for output in result.get("testActionOutput", []):
        if output["name"] == "test.xml":
            try:
                report = ElementTree.parse(unquote(urlparse(output["uri"]).path))
            except (ElementTree.ParseError, FileNotFoundError):  # It died before it was done.
                return []
            return [case for case in report.iter("testcase") if case.get("status") != "notrun"]
    return []


def reason_of(skip: ElementTree.Element) -> str:
    # GoogleTest puts the file and line first.
    return skip.get("message", "").strip().rpartition("\n")[2] or "no reason given"


def add_target(results: Results, label: str, result: dict[str, Any]) -> None:
    failures = 0
    for case in read_cases(result):
        if any(child.tag in ("failure", "error") for child in case):
            failures += 1
        elif (skip := case.find("skipped")) is not None:
            results.skipped[label, case.get("classname", ""), case.attrib["name"]] = reason_of(skip)
        else:
            results.passed += 1
    # A crash or a sanitizer's report can fail a target without failing a case.
    results.failed += max(failures, result["status"] != "PASSED")


def read_results(events: Path) -> Results:
    results = Results()
    # An interrupted run may leave its last line unfinished.
    for line in events.read_text().split("\n")[:-1]:
        event = json.loads(line)
        if result := event.get("testResult"):
            add_target(results, event["id"]["testResult"]["label"], result)
        elif "completed" in event and not event["completed"].get("success"):
            results.failed += 1  # The target did not build.
    return results


def describe_skips(reasons: list[str]) -> str:
    packages: set[str] = set()
    lacking_packages = 0
    other_needs: Counter[str] = Counter()
    for reason in reasons:
        if reason.startswith(NEEDS):
            needs = reason.removeprefix(NEEDS).split("; ")
            named = {need.removeprefix(PACKAGE) for need in needs if need.startswith(PACKAGE)}
            packages |= named
            lacking_packages += bool(named)
            other_needs.update(need for need in needs if not need.startswith(PACKAGE))

    remedies = [f"{need} ({count})" for need, count in other_needs.most_common()]
    if packages:
        remedies.insert(0, f"`apt install {' '.join(sorted(packages))}` ({lacking_packages})")
    sentences = [f"Skipped {len(reasons)} {'test' if len(reasons) == 1 else 'tests'}."]
    if remedies:
        # Bazel does not know what a test found lacking, and would show its old result.
        sentences.append(f"Run again with --nocache_test_results and {', '.join(remedies)}.")
    others = Counter(reason for reason in reasons if not reason.startswith(NEEDS))
    sentences += [f"{count} could not run: {reason}." for reason, count in others.most_common()]
    return " ".join(sentences)


def main() -> None:
    match sys.argv[1:]:
        case ["counts", events]:
            results = read_results(Path(events))
            print(results.passed, results.failed)
        case ["skipped", events]:
            if reasons := list(read_results(Path(events)).skipped.values()):
                print(describe_skips(reasons))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
