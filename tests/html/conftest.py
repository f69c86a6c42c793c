"""The browsers, and pages to open in them."""

import pytest
from browser import Chromium, Firefox
from harness import RUNFILES, Workspace, heldmem

SHOP = (RUNFILES / "tests/html/shop").resolve()


@pytest.fixture(scope="module")
def started():
    browsers = {}
    yield browsers
    for browser in browsers.values():
        browser.driver.quit()


@pytest.fixture
def browser(request, started, tmp_path_factory):
    """Chromium, unless the test is parametrized with another."""
    name = getattr(request, "param", "chromium")
    if name not in started:
        kind = {"chromium": Chromium, "firefox": Firefox}[name]
        started[name] = kind(tmp_path_factory.mktemp(name))
    yield started[name]
    assert started[name].complaints() == []


@pytest.fixture(scope="module")
def snapshots(tmp_path_factory):
    """Of one run of the shop, with every block recorded."""
    work = Workspace(tmp_path_factory.mktemp("shop"))
    try:
        process = work.start(SHOP, HELDMEM_SAMPLE="all", HELDMEM_LIMIT="80M").ready()
        taken = [work.signal(process)]
        taken += [work.signal(process.tell().ready()) for _ in range(3)]
    finally:
        work.stop_all()
    return taken


@pytest.fixture
def show(browser, tmp_path):
    def run(command, *arguments, **how):
        heldmem(command, "--format=html", "-o", tmp_path / "page.html", *arguments)
        return browser.open(tmp_path / "page.html", **how)

    return run


@pytest.fixture
def page(show, snapshots):
    return show("report", snapshots[0])
