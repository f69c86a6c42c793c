"""Moving about in the page and sharing it, with each browser and way of pointing."""

import re

import pytest
from harness import RUNFILES, Workspace, external, heldmem, wait_until, wide
from java.jdks import java
from selenium.webdriver import Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

in_both = pytest.mark.parametrize("browser", ["chromium", "firefox"], indirect=True)


@pytest.fixture(scope="module")
def leak(tmp_path_factory):
    """One scanned snapshot of a program that has lost blocks and kept others for a while."""
    work = Workspace(tmp_path_factory.mktemp("leak"))
    try:
        hosts = (RUNFILES / "tests/scan/hosts").resolve()
        process = work.start(hosts, "trickle", HELDMEM_LIMIT="256M").ready()
        return heldmem("snapshot", "--scan", process.pid).stdout.strip()
    finally:
        work.stop_all()


def state(page):
    tab = page.one("[aria-selected=true]").get_attribute("id")
    return tab, page.one("#search").get_property("value"), page.frames("[data-ancestor]")[-1:]


@in_both
def test_the_address_keeps_the_spot_and_back_undoes_a_step(page):
    page.click("#view-allocated")
    page.actions().click(page.show(page.frame("decode"))).perform()
    page.search("fetch")
    steps = [
        ("view-held", "", []),
        ("view-allocated", "", []),
        ("view-allocated", "", ["serve"]),
        ("view-allocated", "fetch", ["serve"]),
    ]
    for move, expected in [
        *((page.driver.back, step) for step in steps[2::-1]),
        *((page.driver.forward, step) for step in steps[1:]),
        (page.driver.refresh, steps[-1]),
    ]:
        move()
        wait_until(lambda: state(page), str(expected), expected.__eq__)
    address = page.driver.current_url
    page.driver.get("about:blank")
    page.driver.get(address)
    wait_until(lambda: state(page), "the same spot", steps[-1].__eq__)
    assert page.text("#matched").startswith("Matched 46 MiB")


def test_an_address_that_makes_no_sense_opens_the_top(page):
    page.driver.get(page.url + "#view=none&zoom=%%%7B&time=9-1&born=x")
    page.driver.refresh()
    wait_until(lambda: state(page), "the top", ("view-held", "", []).__eq__)


@in_both
def test_a_pattern_that_cannot_be_used_says_why(page):
    assert re.fullmatch("Not a valid regular expression: unterminated .+", page.search("/(/"))


@in_both
def test_the_wheel_over_the_graph_scrolls_the_page(page):
    graph = page.show(page.one("#flame"))
    before = page.run("return scrollY")
    page.actions().scroll_from_origin(ScrollOrigin.from_element(graph), 0, -100).perform()
    wait_until(lambda: page.run("return scrollY") < before, "the page to scroll")


def test_a_tap_reads_and_a_second_zooms(page):
    page.tap(page.one(".ledger-bar .malloc_in_use"))
    wait_until(lambda: "malloc, in use" in page.text("#tooltip"), "the bar's tooltip")
    page.tap(page.frame("decode"))
    wait_until(lambda: page.text("#tooltip").startswith("decode"), "the frame's tooltip")
    assert page.share("decode") < 1
    page.tap(page.frame("decode"))
    wait_until(lambda: page.share("decode") == 1, "the zoom")


@in_both
def test_it_opens_on_the_findings_which_lead_to_their_stacks(show, leak):
    page = show("report", leak)
    sections = [each.get_attribute("id") for each in page.all("section")]
    assert sections[:3] == ["verdict", "timeline", "holders"]
    assert page.readings("#timeline")["limit"] == "256 MiB"
    assert re.fullmatch(r"hosts\.c:\d+", page.text("#verdict .source"))
    page.click("#verdict .show-stacks")
    assert page.frames("[data-match]") == ["drop_reply"]
    chains = page.texts("#holders .chain")
    assert {"nothingdrop_reply", "the global repliesremember_reply"} <= set(chains), chains


@in_both
def test_a_band_of_the_timeline_leads_to_its_stacks(show, leak):
    page = show("report", "--view=mapped", leak)
    plot = page.show(page.one("#timeline .u-over"))
    right, low = plot.size["width"] * 0.45, plot.size["height"] * 0.45
    page.actions().move_to_element_with_offset(plot, right, low).click().perform()
    wait_until(lambda: state(page)[0] == "view-held", "the held view")


@in_both
def test_arrows_follow_the_zoom_and_its_time_leads_to_what_was_born_then(show, leak):
    page = show("report", leak)

    def zoom():
        return [
            int(each) for each in re.search(r"time=(\d+)-(\d+)", page.driver.current_url).groups()
        ]

    def reading():
        number, unit = re.fullmatch(
            r"at ([\d.]+)(m?s)", page.text("#timeline figcaption .faint")
        ).groups()
        return float(number) * (1 if unit == "ms" else 1000)

    page.click("#timeline .zoom-in")
    start, end = zoom()
    page.click("#show-born")
    part = re.match(r"Only the (\d+) MiB", page.text("#born"))
    assert 0.3 < int(part[1]) / int(page.text("#view-held .amount").split()[0]) < 0.7

    page.show(page.one("#timeline .plot")).send_keys(Keys.LEFT)
    assert start - 50 <= reading() <= end + 50
    page.press(Keys.LEFT * 100)
    assert zoom()[0] - 50 <= reading() < start
    page.click("#timeline .zoom-reset")
    assert "time=" not in page.driver.current_url


@in_both
def test_the_copied_summary_is_what_the_command_prints(show, leak):
    summary = heldmem("report", "--format=markdown", leak).stdout
    assert re.search(r"\*\*Proven leak: drop\\?_reply", summary) and len(summary.splitlines()) < 45
    page = show("report", leak)
    page.click("#copy")
    wait_until(lambda: page.text("#copy") == "Copied", "the copy")
    page.run("document.body.prepend(document.createElement('textarea'))")
    page.one("textarea").send_keys(Keys.CONTROL, "v")
    assert page.one("textarea").get_property("value") == summary


@pytest.mark.parametrize(
    "kind", ["scan", "folder", "diff", "jvm", wide("service"), wide("compare")]
)
def test_axe_finds_no_fault(work, show, snapshots, leak, kind):
    prefork = (RUNFILES / "tests/service/prefork").resolve()
    arguments = {
        "scan": lambda: ["report", leak],
        "folder": lambda: ["report", snapshots[0].parent],
        "diff": lambda: ["diff", *snapshots[:2]],
        "jvm": lambda: ["report", work.start(*java(21, "Scenes", "loaders", 10)).ready().pid],
        "service": lambda: ["report", "--tree", work.start(prefork, "one_leaks", 2, 3).ready().pid],
        "compare": lambda: ["compare", "--repeat=1", "--dir", work.folder / "runs", "--", "true"],
    }[kind]()
    page = show(*arguments)
    page.run(external("npm/node_modules/axe-core/axe.min.js").read_text())
    for _ in "light", "dark":
        result = page.driver.execute_async_script("axe.run().then(arguments[0])")
        faults = [
            (rule["id"], node["html"], node["failureSummary"])
            for rule in result["violations"]
            for node in rule["nodes"]
        ]
        assert faults == []
        assert "color-contrast" in {rule["id"] for rule in result["passes"]}
        page.click("#theme")
