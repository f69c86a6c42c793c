import errno
import os
import re
import shutil
import tempfile
import uuid
from pathlib import Path

import pytest
from harness import BACKENDS, IS_WIDE, Workspace, require, require_root, wait_until


def pytest_configure(config):
    pytest.register_assert_rewrite("attach.attaching", "hazard_runs", "ledger_truth", "stack_truth")
    config.addinivalue_line("markers", "wide: runs only with --config=wide")


def is_wide(item):
    """Besides those that are marked, the checked library over any allocator but glibc's."""
    case = item.callspec.params if hasattr(item, "callspec") else {}
    is_further = case.get("build") == "checked" and case.get("backend") in BACKENDS[1:]
    return is_further or item.get_closest_marker("wide")


def pytest_collection_modifyitems(items):
    if not IS_WIDE:
        items[:] = [item for item in items if not is_wide(item)]


@pytest.fixture
def build():
    """Which of BUILDS `work` preloads, unless the test has a parameter of this name."""
    return "shipped"


@pytest.fixture
def work(build):
    # Directly in /tmp, so that a test's other users can reach it.
    folder = Path(tempfile.mkdtemp(prefix="heldmem-test-", dir="/tmp"))
    workspace = Workspace(folder, build)
    yield workspace
    workspace.stop_all()
    shutil.rmtree(folder)


@pytest.fixture(params=BACKENDS)
def backend(request):
    return request.param


def own_cgroup():
    """The folder of this process's memory cgroup, if that is of version 1."""
    lines = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    own = [path for _, controllers, path in lines if controllers == "memory"]
    return Path("/sys/fs/cgroup/memory" + own[0]) if own else None


class Cgroup:
    def __init__(self, parent):
        self.folder = parent / f"heldmem-test-{uuid.uuid4().hex}"
        self.folder.mkdir()

    def limit(self, size):
        (self.folder / "memory.limit_in_bytes").write_text(str(size))
        (self.folder / "memory.swappiness").write_text("0")

    def enter(self):
        (self.folder / "cgroup.procs").write_text("0")

    def statistic(self, name):
        """It can be 2 s old, so wait for the value that is expected."""
        statistics = (self.folder / "memory.stat").read_text()
        return int(re.search(rf"^{name} (\d+)", statistics, re.MULTILINE)[1])

    def remove(self):
        # A dying task leaves the list of tasks before it leaves the cgroup.
        def removed():
            try:
                self.folder.rmdir()
            except OSError as error:
                if error.errno != errno.EBUSY:
                    raise
            return not self.folder.exists()

        wait_until(removed, "the cgroup to empty")


@pytest.fixture
def cgroups(work):
    """A cgroup beneath the test's own, and one beneath that."""
    require_root()
    parent = own_cgroup()
    # In version 2, a cgroup with processes in it cannot limit its children.
    require(parent, "version 1 of the memory cgroup")
    require(os.access(parent, os.W_OK), "a memory cgroup that can be written")
    outer = Cgroup(parent)
    inner = Cgroup(outer.folder)
    yield outer, inner
    work.stop_all()
    inner.remove()
    outer.remove()
