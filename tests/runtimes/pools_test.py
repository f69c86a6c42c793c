"""A program's own pools, through include/heldmem.h."""

import subprocess

import pytest
from harness import MIB, RUNFILES, TREE, Report, installed, on_both_builds, wide

POOLS = (RUNFILES / "tests/runtimes/pools").resolve()
SESSIONS = 200 * 1500 * 200


def at_exit(work, *command, **variables):
    result = work.run(*command, HELDMEM_AT_EXIT=1, **variables)
    assert (result.returncode, result.stderr) == (0, "")
    return Report(work.snapshots()[-1])


@pytest.mark.parametrize(
    ("source", "kib"),
    [("malloc", 4), ("malloc", 8192), ("mmap", 64), ("early", 64), ("early", 65536)],
)
def test_blocks_count_and_their_chunks_do_not(work, backend, source, kib):
    report = at_exit(work, POOLS, "fill", source, kib, backend=backend, HELDMEM_SAMPLE="64K")
    assert report.total("keep_session") == pytest.approx(SESSIONS, rel=0.12)
    assert report.total("parse_request") + report.total("give_back") == 0
    for view in ("held", "peak"):
        assert report[view]["bytes"] == pytest.approx(SESSIONS, rel=0.12)
    assert report["allocated"]["bytes"] == pytest.approx(2 * SESSIONS + 200 * 2000 * 200, rel=0.1)
    assert report["findings"] == []


@pytest.mark.parametrize("source", ["malloc", wide("mmap")])
def test_leak_names_the_caller(work, source):
    [finding] = at_exit(work, POOLS, "leak", source, 64)["findings"]
    assert (finding["kind"], finding["cause"], finding["name"]) == ("leak", "pool", "keep_session")


def test_pool_that_loses_its_chunks(work):
    [finding] = at_exit(work, POOLS, "abandon", "malloc", 64)["findings"]
    assert (finding["kind"], finding["cause"]) == ("leak", "pool")
    assert finding["frames"][0] == "add_chunk"


def test_pool_that_keeps_its_chunks(work):
    report = at_exit(work, POOLS, "empty", "mmap", 1024)
    assert (report["verdict"]["kind"], report["verdict"]["cause"]) == ("retention", "pool")
    assert report["verdict"]["bytes"] == pytest.approx(SESSIONS, abs=2 * MIB)


@on_both_builds
def test_threads_and_forks(work):
    report = at_exit(work, POOLS, "turmoil", "malloc", 4, HELDMEM_SAMPLE="all")
    assert (report.total("keep_session", "objects"), report.total("parse_request")) == (20, 0)


USER = """
#include <heldmem.h>
static char arena[1 << 25];
int main(void) {
  heldmem_pool_alloc(arena, arena, sizeof arena / 2);
  heldmem_pool_alloc(0, arena + sizeof arena / 2, sizeof arena / 2);
  heldmem_pool_alloc(arena, 0, 1 << 30);
  heldmem_pool_free(0);
  heldmem_pool_release(0);
  heldmem_pool_release(arena);
  return HELDMEM_API_VERSION - 1;
}
"""


@pytest.mark.parametrize(
    "command",
    [
        "gcc -std=c99 -O2",
        "gcc -std=c99 -O0 -fno-pic -no-pie",
        "gcc -xc++ -O2 -fvisibility=hidden -flto",
        "clang -std=c99 -O2",
        "clang -std=c99 -O2 -fno-pic -no-pie -fno-plt",
    ],
)
def test_installed_header_needs_no_linking(work, command):
    compiler, *flags = command.split()
    (work.folder / "user.c").write_text(USER)
    flags += ["-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{TREE}/include", "user.c"]
    subprocess.run([installed(compiler), *flags], cwd=work.folder, check=True)
    assert work.run("./a.out", LD_PRELOAD=None).returncode == 0
    assert at_exit(work, "./a.out").total("main") == 16 * MIB
