"""The README's commands work as they are written."""

import re

import pytest
from container.runc import GROWER
from harness import MIB, RUNFILES, Report, wait_until

INSTALL = "tools/bazel run //:install --"

# Ends by itself under `heldmem run`, and otherwise serves until it is killed.
SERVER = f"""#!/bin/sh
[ -n "$HELDMEM_AT_EXIT" ] && exec {GROWER} leak=100
exec {GROWER} leak=100 ready {"idle=1000 " * 300} >started </dev/null
"""


def commands():
    """The other lines that start with tools/bazel are what CI itself runs."""
    installer = f"{RUNFILES}/tools/install.sh {RUNFILES}/tree/bin/heldmem"
    readme = (RUNFILES / "README.md").read_text()
    for block in re.findall(r"^```sh\n(.*?)^```", readme, re.MULTILINE | re.DOTALL):
        for line in block.replace("\\\n", "").splitlines():
            if not (line := line.replace(INSTALL, installer)).startswith("tools/bazel"):
                yield line
            if re.search(r"&\s*(#.*)?$", line):
                # As long as a person takes to type the next line.
                yield "until [ -s started ]; do kill -0 $!; sleep 0.05; done; rm started"


def test_installing_and_profiling(work):
    server = work.folder / "server"
    server.write_text(SERVER)
    server.chmod(0o755)
    lines = list(commands())
    script = "\n".join(["set -e", "exec 3>&1 >output 2>&1", *lines, "echo ready >&3", "read"])
    unset = {"LD_PRELOAD": None, "HELDMEM_DIR": None}
    shell = work.start("bash", "-c", script, TMPDIR=work.folder, **unset)
    assert shell.stdout.readline() == "ready\n", (work.folder / "output").read_text()

    output = (work.folder / "output").read_text()
    reports = [
        line for line in lines if re.search(r"heldmem (run|report) (?!.*(-o|>|--view) )", line)
    ]
    assert output.count("leak < main") >= len(reports) >= 2, output
    if any(line.startswith("kill -USR2") for line in lines):
        wait_until(lambda: list(work.folder.rglob("*-signal.pb.gz")), "the signal's snapshot")
    for snapshot in work.folder.rglob("grower-*.pb.gz"):
        assert Report(snapshot).total("leak") == pytest.approx(100 * MIB, rel=0.3)
