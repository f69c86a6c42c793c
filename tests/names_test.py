"""The name on the first screen is the one that a maintainer would look for."""

import json
import re

from harness import SYSTEM_LIBRARIES, Report, heldmem, package_of, program, require

NAMES = program("names")


def rows(text):
    """The chain of names in each row, without files and lines."""
    return [re.sub(r" \(\S+\)", "", row) for row in re.findall(r".*\d%  (.*)", text)]


def test_wrappers_and_libc_give_way_to_their_callers(work):
    snapshot = work.signal(work.start(NAMES, HELDMEM_SAMPLE="all").ready())
    found = rows(heldmem("report", "--top=all", snapshot).stdout)
    assert found[:2] == ["obtain < keep_pages < main", "log_event"]
    assert "keep_pages holds" in heldmem("report", snapshot).stdout
    assert len([row for row in found if re.fullmatch(r"\S+ < read_lines < main", row)]) >= 2
    assert "main holds" in heldmem("report", "--skip=keep_pages", snapshot).stdout
    assert "obtain holds" in heldmem("report", "--own=obtain", snapshot).stdout


def test_leaked_statement_is_named_after_who_prepared_it(work):
    sqlite = SYSTEM_LIBRARIES / "libsqlite3.so.0"
    require(sqlite.exists(), package_of("sqlite3"))
    before = work.signal(work.start(NAMES).ready())
    after = work.signal(work.start(NAMES, sqlite).ready())
    assert rows(heldmem("report", after).stdout)[0] == "sqlite3_prepare_v2 < find_user < main"
    assert [(hint["kind"], hint["holder"]) for hint in Report(after)["hints"]] == [
        ("sqlite_statement", "find_user")
    ]
    for flags, holder in [([], "find_user"), (["--skip=find_user"], "main")]:
        changes = json.loads(heldmem("diff", "--format=json", *flags, before, after).stdout)
        assert changes["stacks"][0]["holder"] == holder


def test_run_takes_the_flags_too(work):
    result = heldmem(
        "run", "--sample=all", "--dir", work.folder, "--own=obtain", "--", NAMES, input=""
    )
    assert "obtain holds" in result.stderr
