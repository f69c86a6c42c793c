"""The HTML report, as a reader uses it. No test may cause a console message or a request."""

import json
import re
from itertools import pairwise
from pathlib import Path

import pytest
from browser import size
from harness import HELDMEM, MIB, RUNFILES, Report, heldmem, program, wait_until
from java.jdks import java
from selenium.webdriver import Keys

SHOP = (RUNFILES / "tests/html/shop").resolve()
MARKUP = "</script><img src=x onerror=alert(1)><!--<script>"
VIEWS = ["held", "allocated", "peak", "growth", "pinned", "mapped"]


def test_verdict_comes_first_and_the_ledger_is_drawn_against_the_limit(page, snapshots):
    report = Report(snapshots[0])
    assert [s.get_attribute("id") for s in page.all("section")][0] == "verdict"
    assert page.text("#verdict .headline") in report["verdict"]["text"].replace("`", "")
    assert page.text(".limit") == "limit 80 MiB"
    in_use = report["rss"]["parts"]["malloc_in_use"]
    part = page.one(".ledger-bar .malloc_in_use")
    share = part.size["width"] / page.one(".ledger-bar").size["width"]
    assert share == pytest.approx(in_use / (80 * MIB), abs=0.003)
    assert page.hover(part)["Bytes"] == f"{in_use:,} (exact)"


def test_click_zooms_and_reset_goes_back(page):
    assert page.share("decode") == pytest.approx(12 / 18, abs=0.01)
    page.frame("decode").click()
    assert page.share("decode") == 1
    assert "render" not in page.frames()
    assert page.frames("[data-ancestor]")[-2:] == ["main", "serve"]
    page.click("#reset")
    assert page.share("render") == pytest.approx(4 / 18, abs=0.01)
    assert not page.one("#reset").is_enabled()


def test_search_counts_each_byte_once(page):
    assert page.search("FETCH") == "Matched 16 MiB (89%) in 2 stacks"
    assert page.frames("[data-match]") == ["fetch", "fetch"]
    assert page.search("/^(serve|decode)$/") == "Matched 16 MiB (89%) in 2 stacks"
    assert page.search("fetch(") == "No match"
    assert page.search("/(/") == "Not a valid regular expression: unterminated group"
    assert page.frames("[data-match]") == []


def test_a_frame_too_narrow_to_draw_can_be_reached(page):
    assert "speck" not in page.frames()
    assert page.search("speck") == "Matched 100 B (<1%) in 1 stack"
    page.click("#only-matches")
    assert page.share("speck") == 1


def test_inverted_starts_from_the_function_that_allocates(page):
    page.click("#invert")
    assert page.frames()[:2] == ["all", "fetch"]
    assert page.share("fetch") == pytest.approx(16 / 18, abs=0.01)


def test_each_view_has_its_own_figures_and_says_what_it_shows(page, snapshots):
    meanings = set()
    for view in VIEWS:
        page.click(f"#view-{view}")
        total = sum(stack["bytes"] for stack in Report(snapshots[0], "--view", view)["stacks"])
        assert page.text(f"#view-{view} .amount") == size(total)
        if total > 0:
            assert page.hover(page.frame("all"))["Bytes"].split()[0] == f"{total:,}"
        if view in ["held", "allocated", "peak"]:
            assert ("churn" in page.frames()) == (view != "held")
        assert re.search("freed|unmapped", page.text("#meaning"))
        meanings.add(page.text("#meaning"))
    assert len(meanings) == len(VIEWS)
    assert page.hover(page.frame("map_table"))["Address space"] == "8.0 MiB"


def test_view_option_picks_the_first_tab(show, snapshots):
    page = show("report", "--view=allocated", snapshots[0])
    assert page.one("[aria-selected=true]").get_attribute("id") == "view-allocated"
    assert "churn" in page.frames()


def test_tooltip_of_an_exact_profile(page):
    facts = page.hover(page.frame("decode"))
    assert facts["Bytes"] == "12,582,912 (exact)"
    assert facts["Objects"] == "192 blocks"
    assert re.fullmatch(r"[\d.]+m?s to [\d.]+m?s", facts["Ages"])
    assert "95% interval" not in facts


@pytest.mark.parametrize("sample", ["64K", "4M"])
def test_intervals_are_those_of_the_json(work, show, sample):
    snapshot = work.signal(work.start(SHOP, HELDMEM_SAMPLE=sample).ready())
    [stack] = Report(snapshot).under("decode")
    page = show("report", snapshot)
    facts = page.hover(page.frame("decode"))
    assert facts["95% interval"] == f"{size(stack['low'])} to {size(stack['high'])}"
    assert facts["Objects"] == f"about {stack['objects']} blocks"


def test_sites_sort_and_lead_to_the_graph(page):
    assert page.column("#sites", "Size")[:3] == ["12 MiB", "4.0 MiB", "2.0 MiB"]
    page.click("#sites th button", "Size")
    page.click("#sites th button", "Size")
    assert page.column("#sites", "Size")[0] == "100 B"
    page.click("#sites th button", "Site")
    assert page.texts("#sites .link")[-2:] == ["render", "speck"]
    page.click("#sites .link", "decode")
    assert page.text("#matched").startswith("Matched 12 MiB")


def test_arenas_are_those_of_the_json(page, snapshots):
    [arena] = Report(snapshots[0])["arenas"]
    assert page.column("#arenas", "In use") == [size(arena["in_use"])]
    assert page.column("#arenas", "Free") == [size(arena["free_resident"])]
    assert page.column("#arenas", "Returned") == [size(arena["free"] - arena["free_resident"])]


def test_a_jvm_has_its_budget_and_its_counters_over_time(work, show):
    process = work.start(*java(21, "Scenes", "serving", 100), HELDMEM_LIMIT="1G").ready()
    snapshot = work.signal(process)
    page, jvm = show("report", snapshot), Report(snapshot)["jvm"]
    heap = jvm["budget"]["parts"]["java_heap"]
    assert page.texts("#budget-table tbody td")[:4] == [
        "Java heap",
        size(heap["bytes"]),
        "256 MiB",
        "-Xmx",
    ]
    assert "under the limit" in page.text("#jvm")
    share = page.one("#jvm .ledger-bar .java_heap").size["width"]
    assert 0 < share < page.one("#jvm .ledger-bar").size["width"]
    assert page.texts("#jvm figure strong")[0] == size(jvm["counters"]["heap_committed"])


def test_a_service_has_its_processes(work, show):
    master = work.start((RUNFILES / "tests/service/prefork").resolve(), "one_leaks", 4, 3).ready()
    page = show("report", "--tree", master.pid)
    assert "1 of 4 workers" in page.text("#verdict")
    assert len(page.column("#process-table", "PSS")) == 5
    assert "log_order" in page.text("#process-table .problem")
    page.hover(page.one("#processes .ledger-bar .profiler"))
    assert "log_order" in page.text("#tooltip")


def test_markup_in_names_stays_text(work, show):
    named = work.folder / "<img src=x>&amp;"
    named.write_bytes(SHOP.read_bytes())
    named.chmod(0o755)
    page = show("report", work.signal(work.start(named, HELDMEM_SAMPLE="all").ready()))
    page.hover(page.frame(MARKUP))
    assert page.text("#tooltip .name") == MARKUP
    assert MARKUP in page.texts("#sites .link")
    assert page.search("</script><img").startswith("Matched 2.0 MiB")
    assert page.text("h1").startswith("<img src=x>&amp")
    assert page.all("img") == []


def test_keyboard_alone(page):
    page.press("/", "render")
    assert page.text("#matched").startswith("Matched 4.0 MiB")
    page.press(Keys.TAB * 3)
    assert page.driver.switch_to.active_element == page.one("#flame")
    page.press(Keys.DOWN * (page.frames().index("main") + 2), Keys.RIGHT)
    assert page.text("#tooltip .name") == "render"
    page.press(Keys.ENTER)
    assert page.share("render") == 1
    page.press(Keys.ESCAPE)
    assert page.share("render") < 0.5
    page.one("#view-held").send_keys(Keys.RIGHT)
    assert "churn" in page.frames()


def test_theme_follows_the_system_until_the_reader_chooses(show, snapshots):
    page = show("report", snapshots[0], scheme="dark")

    def brightness():
        colour = page.one("body").value_of_css_property("background-color")
        return int(re.search(r"\d+", colour)[0])

    assert brightness() < 40
    page.click("#theme")
    assert brightness() > 220


def test_narrow_window(show, snapshots):
    page = show("report", snapshots[0].parent)
    page.resize(360)
    # Found and read in one step, since the redraw replaces the element.
    width = 'return +document.querySelector("#flame svg").getAttribute("width")'
    wait_until(lambda: page.run(width) < 360, "a redraw")
    assert page.run("return document.documentElement.scrollWidth") <= 360
    assert page.run(
        "return [...document.querySelectorAll('.table')].every("
        "table => table.scrollWidth <= table.clientWidth)"
    )
    assert all(heading.is_displayed() for heading in page.all("th"))


def test_many_stacks_make_few_boxes(work, show):
    process = work.start(SHOP, "many", HELDMEM_SAMPLE="all").ready()
    page = show("report", work.signal(process))
    assert 100 < len(page.frames()) < 2000
    assert page.search("north") == "Matched 4.0 MiB (99%) in 65,536 stacks"


def test_generated_and_unknown_frames(work, show):
    process = work.start(program("stacks"), HELDMEM_SAMPLE="all").ready()
    page = show("report", work.signal(process))
    page.search("/under_generated|under_no_information/")
    page.click("#only-matches")
    assert page.frames("[data-kind=generated]") == ["[generated code]"]
    assert page.frames("[data-kind=unknown]") != []


def test_demo_writes_a_page_with_java_in_its_own_colour(work, browser):
    java = RUNFILES.parent / "toolchain/lib/jvm/bin/java"
    demo = [RUNFILES / "examples/demo.sh", HELDMEM, java, RUNFILES / "examples/Catalog.class"]
    result = work.run(*demo, LD_PRELOAD=None, TMPDIR=work.folder)
    page = browser.open(Path(re.search(r"/\S+/report\.html", result.stdout)[0]))
    assert "Catalog.decode" in page.frames("[data-kind=java]")
    assert "inflate" in page.frames("[data-kind=native]")
    fills = [page.one(f"[data-kind={kind}] rect") for kind in ["java", "native"]]
    assert len({box.value_of_css_property("fill") for box in fills}) == 2
    assert "Catalog.preview" not in page.frames()
    assert re.fullmatch(r"Catalog\.java:\d+", page.text("#verdict .source"))
    page.hover(page.frame("Catalog.decode"))
    assert page.texts("#tooltip .lines li")[0].startswith("Catalog.java:27")
    for shown in "Catalog.java:27", "JVM: GC", "inflate < Catalog.decode":
        assert page.search(shown).startswith("Matched"), shown
    page.search(Keys.DELETE)
    page.click("#view-allocated")
    assert page.share("Catalog.preview") > 0.5


def test_leak_suspects_are_in_the_verdict_and_lead_to_the_graph(work, show):
    # At exit, since a leak that has paused for long is no suspect.
    work.run(SHOP, "leak", HELDMEM_SAMPLE="all", HELDMEM_AT_EXIT=1)
    [snapshot] = work.snapshots()
    page = show("report", "--view=mapped", snapshot)
    assert page.one("#verdict").get_attribute("data-kind") == "leak"
    assert page.texts("#verdict #suspects .link") == ["fetch"]
    page.click("#suspects .link")
    assert page.one("[aria-selected=true]").get_attribute("id") == "view-held"
    assert page.frames("[data-match]") == ["fetch"]


def test_folder_is_shown_over_time(show, snapshots):
    page = show("report", snapshots[0].parent)
    assert len(page.all("#trend canvas")) == 2

    parts = Report(snapshots[-1])["rss"]["parts"]
    assert page.readings("#trend")["malloc, in use"] == size(parts["malloc_in_use"])
    assert page.readings("#trend")["decode"] == "36 MiB"
    page.all("#trend .plot")[1].send_keys(Keys.LEFT * 3)
    assert page.readings("#trend")["decode"] == "12 MiB"


def test_diff_is_red_and_blue(show, snapshots):
    page = show("diff", snapshots[0], snapshots[1])
    assert "grew by 4.0 MiB" in page.text("#verdict")
    assert "decode" in page.frames("[data-kind=grew]")
    assert "render" in page.frames("[data-kind=shrank]")
    assert page.share("render") == pytest.approx(4 / 12, abs=0.01)
    facts = page.hover(page.frame("main"))
    assert (facts["Change"], facts["Made of"]) == ("+4.0 MiB (exact)", "+8.0 MiB and −4.0 MiB")
    assert (facts["Before"], facts["After"]) == ("18 MiB", "22 MiB")
    assert page.search("render") == "Matched −4.0 MiB in 1 stack"
    assert page.column("#sites", "Change") == ["+8.0 MiB", "−4.0 MiB"]
    assert "malloc, in use" in page.column("#parts", "Part")


def test_diff_of_nothing(show, snapshots):
    page = show("diff", snapshots[0], snapshots[0])
    assert page.text("#flame") == "Nothing to show here."


def test_compare_draws_each_variant(work, show):
    saved = work.folder / "experiment"
    variants = ["--variant=<img src=x>: glibc", "--variant=je: jemalloc"]
    command = ["sh", "-c", f"sleep 0.3 | {SHOP}"]
    page = show("compare", *variants, "--repeat=1", "--dir", saved, "--", *command)
    result = json.loads(heldmem("compare", "--format=json", saved).stdout)
    assert page.text("#verdict .headline") in result["answer"]["text"]
    assert page.texts("#trend .label") == ["<img src=x>", "je"]
    assert page.column("#variants", "peak RSS") == [size(v["peak_rss"]) for v in result["variants"]]
    ends = [variant["runs"][0]["rss_over_time"][-1][1] for variant in result["variants"]]
    assert page.texts("#trend li strong") == [size(end) for end in ends]

    # Each run is read at times of its own, and its line is straight in between.
    runs = [variant["runs"][0]["rss_over_time"] for variant in result["variants"]]
    times = sorted({time for run in runs for time, _ in run})
    page.actions().move_to_element(page.show(page.one("#trend .u-over"))).perform()
    now = min(times, key=lambda time: abs(time - (times[0] + times[-1]) / 2))
    drawn = [
        next(a + (b - a) * (now - t) / (u - t) for (t, a), (u, b) in pairwise(run) if t <= now <= u)
        for run in runs
    ]
    wait_until(lambda: page.text("#trend figcaption .faint") != "at the end", "the readout")
    assert page.texts("#trend li strong") == [size(each) for each in drawn]
