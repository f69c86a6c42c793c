"""Prints how many test cases of one `bazel test` passed, and how many failed.

usage: count.py BUILD_EVENT_JSON_FILE
"""

import json
import sys
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree


def read_cases(result: dict[str, Any]) -> list[ElementTree.Element]:
    for output in result.get("testActionOutput", []):
        if output["name"] == "test.xml":
            try:
                report = ElementTree.parse(unquote(urlparse(output["uri"]).path))
            except ElementTree.ParseError:  # The test died while writing it.
                return []
            return list(report.iter("testcase"))
    return []


def has_failed(case: ElementTree.Element) -> bool:
    return any(child.tag in ("failure", "error") for child in case)


def has_run(case: ElementTree.Element) -> bool:
    return case.find("skipped") is None and case.get("status") != "notrun"


def main() -> None:
    passed = failed = 0
    for line in Path(sys.argv[1]).read_text().splitlines():
        event = json.loads(line)
        if result := event.get("testResult"):
            cases = read_cases(result)
            passed += sum(has_run(case) and not has_failed(case) for case in cases)
            # A crash or a sanitizer's report can fail a target without failing a case.
            failed += max(sum(map(has_failed, cases)), result["status"] != "PASSED")
        elif "completed" in event and not event["completed"].get("success"):
            failed += 1  # The target did not build.
    print(passed, failed)


if __name__ == "__main__":
    main()
