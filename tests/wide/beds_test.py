"""The ledger on newer glibcs, and the limit on real kernels with version 2 of cgroups."""

import re

import pytest
from harness import MIB, Report, heldmem, program
from ledger_truth import TRUTH, check_ledger
from wide.beds import Bed

# The least glibc that each must bring.
SUITES = {"trixie": (2, 41), "unstable": (2, 43)}
LIMIT = 64 * MIB
NO_SWAP = "max=64M swap.max=0"
CASES = {
    "leak": ("never", NO_SWAP, "grower leak=500"),
    "namespace": ("never", NO_SWAP, "grower unshare_cgroup leak=500"),
    "swap": ("never", "max=64M swap.max=48M", "grower leak=72 ready leak=500"),
    "high": ("never", "high=64M swap.max=0", "grower leak=56 ready"),
    "high_then_max": ("never", "high=62M " + NO_SWAP, "grower leak=500"),
    "lazy": ("never", NO_SWAP, "grower free_lazily=44 leak=12 ready leak=500"),
    "rewritten": ("never", NO_SWAP, "grower free_lazily=44 touch=44 leak=500"),
    "dentries": ("never", NO_SWAP, "grower idle_thread=900000 dentries=56 ready leak=500"),
    "pipes": ("never", NO_SWAP, "grower pipes=54 ready pipes=500"),
    "sockets": ("never", NO_SWAP, "grower sockets=54 ready"),
    "hugetlb": ("never", NO_SWAP, "grower hugetlb=40 ready leak=500"),
    "huge_leak": ("always", NO_SWAP, "grower leak=500"),
    "huge_sparse": ("always", "", "grower reserve=128 touch_sparsely=128 ready"),
    "huge_pages": ("always", "", "memory huge-pages"),
    "huge_stacks": ("always", "", "memory merged-stacks"),
}


def near(mib):
    return pytest.approx(mib * MIB, abs=4 * MIB)


@pytest.fixture(scope="module", params=SUITES)
def bed(request, tmp_path_factory):
    bed = Bed(request.param, tmp_path_factory.mktemp("beds"))
    bed.least_glibc = SUITES[request.param]
    return bed


@pytest.mark.parametrize("hugetlb", [0, 2])
@pytest.mark.parametrize("use", TRUTH)
def test_ledger(work, bed, use, hugetlb):
    tunables = f"glibc.malloc.hugetlb={hugetlb}"
    process = work.start(*bed.under_loader, program("memory"), use, GLIBC_TUNABLES=tunables)
    report = Report(process.ready().pid)
    assert tuple(map(int, report["allocator"]["version"].split("."))) >= bed.least_glibc
    check_ledger(report, use)
    if not hugetlb and use != "blocked-break":
        assert report["accuracy"]["malloc_split"] == "exact"


class Outcome:
    def __init__(self, folder):
        self.folder = folder
        self.files = sorted(folder.glob("*.pb.gz"))

    def figure(self, file, key):
        return int(re.search(rf"^{key} (\d+)", (self.folder / file).read_text(), re.MULTILINE)[1])

    def when_ready(self):
        [file] = self.folder.glob("*-signal.pb.gz")
        return Report(file)

    def was_quiet_until_ready(self):
        return self.files[0].name.endswith("-signal.pb.gz")

    def at_limit(self):
        return [Report(file) for file in self.files if file.name.endswith("-limit.pb.gz")]


@pytest.fixture(scope="module")
def machine(bed, tmp_path_factory):
    cases = [(name, mode, limits, *line.split()) for name, (mode, limits, line) in CASES.items()]
    results = bed.boot(tmp_path_factory.mktemp("machine"), cases)
    return {name: Outcome(results / name) for name in CASES}


@pytest.mark.parametrize(
    ("case", "limit", "leaked"),
    [
        ("leak", 64, 56),
        ("namespace", 64, 56),
        ("swap", 112, 96),
        ("high_then_max", 64, 56),
        ("lazy", 64, 56),
        ("rewritten", 64, 12),
        ("dentries", 64, 54),
        ("pipes", 64, 0),
        ("hugetlb", 64, 14),
        ("huge_leak", 64, 50),
    ],
)
def test_a_late_snapshot_comes_before_the_kill(machine, case, limit, leaked):
    assert machine[case].figure("memory.events", "oom_kill") == 1
    last = machine[case].at_limit()[-1]
    assert last["cgroup"]["version"] == 2
    assert last["limit"] == near(limit)
    assert last["limit_used"] >= 0.88 * last["limit"]
    assert last.total("leak") >= 0.85 * leaked * MIB


@pytest.mark.parametrize(
    ("case", "part", "mib", "counts"),
    [
        ("lazy", "lazy_free", 44, 12),
        ("dentries", "kernel_reclaimable", 56, 0),
        ("pipes", "kernel", 54, 54),
        # The kernel charges for its headers, and for the sockets themselves.
        ("sockets", "sockets", 56, 58),
        ("hugetlb", "hugetlb", 40, 40),
    ],
)
def test_the_cgroups_parts(machine, case, part, mib, counts):
    report = machine[case].when_ready()
    assert (report["cgroup"][part], report["limit_used"]) == (near(mib), near(counts))
    assert machine[case].was_quiet_until_ready() == (counts * MIB < 0.8 * LIMIT)


def test_swap_puts_the_kill_off(machine):
    report = machine["swap"].when_ready()
    assert machine["swap"].was_quiet_until_ready()
    assert report["cgroup"]["swap"] > 8 * MIB
    assert (report["limit"], report["limit_used"]) == (near(112), near(72))


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("swap", "in swap"),
        ("lazy", "lazily freed"),
        ("dentries", "kernel caches"),
        ("sockets", "socket buffers"),
        ("hugetlb", "hugetlb pages"),
    ],
)
def test_reports_name_the_part(machine, case, words):
    [file] = machine[case].folder.glob("*-signal.pb.gz")
    assert words in heldmem("report", file).stdout.partition("Container:")[2]


@pytest.mark.parametrize("case", CASES)
def test_the_verdict_near_the_limit_is_never_steady(machine, case):
    for report in map(Report, machine[case].files):
        if report["limit"] and report["limit_used"] >= 0.8 * report["limit"]:
            assert report["verdict"]["kind"] != "steady"


@pytest.mark.parametrize(("case", "cause"), [("pipes", "kernel"), ("sockets", "sockets")])
def test_growth_in_the_kernel_is_named(machine, case, cause):
    verdict = machine[case].when_ready()["verdict"]
    assert verdict["cause"] == cause, verdict


def test_throttling_brings_snapshots_and_no_kill(machine):
    assert machine["high"].figure("memory.events", "oom_kill") == 0
    report = machine["high"].at_limit()[-1]
    assert (report["limit"], report["limit_throttles"]) == (LIMIT, True)
    assert (report["cgroup"]["limit"], report["cgroup"]["high"]) == (None, LIMIT)


def test_the_ledger_has_lazily_freed_pages(machine):
    assert machine["lazy"].when_ready()["rss"]["lazy_free"] == near(44)
    assert machine["rewritten"].at_limit()[-1]["rss"]["lazy_free"] == 0


def test_the_waste_of_huge_pages(machine):
    assert machine["huge_sparse"].when_ready()["rss"]["huge_page_waste"] == near(126)
    assert machine["huge_pages"].when_ready()["rss"]["huge_page_waste"] == near(48)
    assert machine["huge_leak"].at_limit()[-1]["rss"]["huge_page_waste"] == near(0)
    check_ledger(machine["huge_stacks"].when_ready(), "merged-stacks")
