"""Checks the rules of docs/architecture.md that Bazel's visibility cannot.

usage: layers.py SOURCE...
"""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

NOT_PRODUCT = re.compile(r"^(tests|bench|examples)/|(_test|_fuzzer)\.cc$")
PLATFORM_WORDS = re.compile(
    r"\basm\b|__x86_64__|__aarch64__|X86_64|__GLIBC__|\bREG_[A-Z]|__builtin_ia32|\b_r_debug\b"
)


def problems(sources: list[str]) -> Iterator[str]:
    includes: defaultdict[Path, set[Path]] = defaultdict(set)
    for source in sources:
        if NOT_PRODUCT.search(source):
            continue
        path = Path(source)
        text = path.read_text()
        included = re.findall(r'^#include "(.*)"', text, re.MULTILINE)
        includes[path.parent] |= {Path(name).parent for name in included} - {path.parent}
        if path.suffix == ".h" and not text.startswith("//"):
            yield f"{source}: a header opens with its job and what it guarantees"
        if path.parts[0] != "platform" and (word := PLATFORM_WORDS.search(text)):
            yield f"{source}: {word[0]} belongs in platform/"
    try:
        graphlib.TopologicalSorter(includes).prepare()
    except graphlib.CycleError as error:
        yield "folders include each other: " + " <- ".join(map(str, error.args[1]))


if __name__ == "__main__":
    sys.exit("\n".join(problems(sys.argv[1:])) or None)
