"""Held bytes against a known truth."""

import re
import subprocess

import pytest
from harness import ALLOCATORS, GIB, LIBRARY, MIB, Report, external, heldmem, program, wide


def sites(truth):
    return {name: numbers for name, numbers in truth.items() if numbers}


def assert_exact(truth, report):
    found = {name: [report.total(name), report.total(name, "objects")] for name in sites(truth)}
    assert found == sites(truth)
    assert report["held"]["low"] == report["held"]["bytes"] == report["held"]["high"]


def test_recording_every_block_is_exact(work, backend):
    truth, report = work.profile(program("sites"), "large", backend=backend, HELDMEM_SAMPLE="all")
    assert report["backend"] == backend
    assert report["held"]["bytes"] > 5 * GIB
    assert report.total("chain_start") == report.total("[broken stack]") == 0
    assert_exact(truth, report)


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_every_form_is_seen(work, allocator):
    truth, report = work.profile(program("forms"), backend=allocator, HELDMEM_SAMPLE="all")
    assert report["backend"] == allocator.removeprefix("system-")
    assert len(sites(truth)) == 22
    assert_exact(truth, report)


@pytest.mark.parametrize("name", ["operators", "own_operators"])
@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_new_is_sampled_once_whichever_way_it_goes(work, allocator, name):
    truth, report = work.profile(program(name), backend=allocator, HELDMEM_SAMPLE="16K")
    for site, [held, _] in sites(truth).items():
        assert report.total(site) == pytest.approx(held, rel=0.1), site


@pytest.mark.parametrize("backend", [wide("glibc"), wide("jemalloc"), "mimalloc"])
def test_estimates_are_unbiased_and_intervals_honest(work, backend):
    seeds = 60
    ratios, covered = {}, []
    for seed in range(seeds):
        seed += 1000 * len(backend) + 100 * ord(backend[0])
        truth, report = work.profile(program("sites"), backend=backend, HELDMEM_SEED=seed)
        assert report.total("frees_all") == 0
        assert report.total("huge") == 120 * MIB
        for name in ["tiny", "near_interval", "mixed", "chain", "freed_elsewhere"]:
            stack = max(report.under(name), key=lambda stack: stack["bytes"])
            ratios.setdefault(name, []).append(stack["bytes"] / truth[name][0])
            covered.append(stack["low"] <= truth[name][0] <= stack["high"])
    # One run errs by 16% at most, so this is over three standard errors.
    for name, values in ratios.items():
        assert sum(values) / seeds == pytest.approx(1, abs=0.065), name
    assert 0.91 <= sum(covered) / len(covered) <= 0.99


def test_allocated_view_counts_what_was_freed(work):
    process = work.start(program("sites"), HELDMEM_SAMPLE="all").ready()
    report = Report(work.signal(process), "--view=allocated")
    assert report.total("frees_all") == 200_000_000
    assert report.total("frees_all", "objects") == 20_000


def test_program_that_links_jemalloc_keeps_it(work):
    truth, report = work.profile(program("jemalloc_user"), HELDMEM_SAMPLE="all")
    assert report["backend"] == "jemalloc"
    assert_exact(truth, report)


@pytest.mark.parametrize("allocator", ["mimalloc", "system-mimalloc"])
def test_mimallocs_own_calls_are_seen(work, allocator):
    assert_exact(*work.profile(program("mimalloc_user"), backend=allocator, HELDMEM_SAMPLE="all"))


def test_mimalloc_that_a_program_links_is_seen_beside_glibc(work):
    truth, report = work.profile(program("mimalloc_linker"), HELDMEM_SAMPLE="all")
    assert report["backend"] == "glibc"
    assert_exact(truth, report)


def test_held_total_is_reconciled_with_mallocs_own(work, backend):
    _, report = work.profile(program("sites"), backend=backend)
    steps = dict(report["held_to_in_use"])
    counted = steps.pop("counted_in_use")
    assert report["held"]["bytes"] + sum(steps.values()) == report["rss"]["parts"]["malloc_in_use"]
    # It touches next to nothing.
    assert steps["untouched"] < -100 * MIB
    assert not counted or report["held"]["high"] <= max(counted, report["held"]["bytes"])


def test_unknown_allocator_is_profiled_once(work):
    process = work.start(
        program("forms"), LD_PRELOAD=f"{LIBRARY}:{program('libtoy.so')}", HELDMEM_SAMPLE="all"
    ).ready()
    snapshot = work.signal(process)
    held, allocated = Report(snapshot), Report(snapshot, "--view=allocated")
    assert held["backend"] == "libtoy.so"
    for name in ["c_malloc", "c_calloc", "c_realloc", "array_aligned"]:
        assert (held.total(name), allocated.total(name)) == (65536, 2 * 65536), name


@pytest.mark.parametrize("rewritten", [False, True])
def test_pprof_shows_the_same_totals(work, rewritten):
    snapshot = work.signal(work.start(program("sites"), "large").ready())
    report = Report(snapshot)
    if rewritten:
        heldmem("report", "--format=pprof", "-o", work.folder / "out.pb.gz", snapshot)
        snapshot = work.folder / "out.pb.gz"

    def top(*options):
        command = [
            external("pprof/pprof"),
            "-top",
            "-unit=B",
            "-nodefraction=0",
            *options,
            snapshot,
        ]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    held = top()
    assert "File: sites" in held
    assert f"of {report['held']['bytes']}B total" in held
    assert re.search(rf"^ *{report.total('tiny')}B .* tiny$", held, re.MULTILINE)
    assert f"of {report['allocated']['bytes']}B total" in top("-sample_index=alloc_space")
