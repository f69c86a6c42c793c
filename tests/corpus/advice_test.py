"""Each setting that heldmem advises against retention cures its scene."""

import re
import time
from concurrent.futures import ThreadPoolExecutor

import corpus
import pytest
from harness import wait_until

SCENES = corpus.all_scenes()
# A scene, and the variable that its first advice should set.
CURES = {
    "arena_per_thread": "MALLOC_ARENA_MAX",
    "raised_threshold": "MALLOC_MMAP_THRESHOLD_",
    "scattered_survivors": "HELDMEM_TRIM_EVERY",
    "jemalloc_unpurged": "MALLOC_CONF",
    "mimalloc_unpurged": "MIMALLOC_PURGE_DELAY",
}
# A scene, and a setting that it might be advised but that has not cured it.
IN_FORCE = {
    "raised_threshold": {"MALLOC_ARENA_MAX": 2},
    "scattered_survivors": {"HELDMEM_TRIM_EVERY": "1m"},
}


def findings(report):
    return [report["verdict"], *report.get("findings", [])]


def advised(report):
    """The settings in the report's advice, in order."""
    steps = " ".join(finding["next_step"] or "" for finding in findings(report))
    return re.findall(r"\b([A-Z][A-Z_]+)=([\w:,-]*\w)", steps)


def has_retention(report):
    return any(finding["kind"] == "retention" for finding in findings(report))


def report_with_retention(title, **variables):
    with corpus.playing(SCENES[title], **variables) as snapshot:
        report = corpus.report_on(snapshot())
    assert has_retention(report), report["verdict"]
    return report


def follow_advice(title):
    """Returns the reports without the advised setting and with it."""
    before = report_with_retention(title)
    [(variable, value), *_] = advised(before)
    assert variable == CURES[title], before["verdict"]
    # The advised period is longer than a test should take.
    value = "2s" if variable == "HELDMEM_TRIM_EVERY" else value

    def look():
        time.sleep(1)
        return corpus.report_on(snapshot())

    # jemalloc takes ten seconds to purge.
    with corpus.playing(SCENES[title], **{variable: value}) as snapshot:
        return before, wait_until(look, "the cure", lambda report: not has_retention(report))


@pytest.fixture(scope="module")
def runs():
    """The scenes mostly sleep, so they all run at once."""
    with ThreadPoolExecutor(len(CURES) + len(IN_FORCE)) as pool:
        yield {
            "followed": {title: pool.submit(follow_advice, title) for title in CURES},
            "in force": {
                title: pool.submit(report_with_retention, title, **variables)
                for title, variables in IN_FORCE.items()
            },
        }


@pytest.mark.parametrize("title", CURES)
def test_advice_cures_its_scene(runs, title):
    before, after = runs["followed"][title].result()
    assert after["rss"]["total"] < before["rss"]["total"] / 2
    assert CURES[title] not in dict(advised(after))


@pytest.mark.parametrize("title", IN_FORCE)
def test_no_advice_names_a_setting_in_force(runs, title):
    report = runs["in force"][title].result()
    assert not IN_FORCE[title].keys() & dict(advised(report)), report["verdict"]
