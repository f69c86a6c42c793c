"""One seed of the corpus. //tests/corpus:table runs twenty."""

import corpus
import pytest
from harness import require

SCENES = corpus.all_scenes()


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    scenes = [scene for scene in SCENES.values() if not scene.needs.lacking()]
    return corpus.run(scenes, [1], tmp_path_factory.mktemp("snapshots"))


def test_every_scene_can_run():
    lacking = {scene.needs.lacking() for scene in SCENES.values()} - {None}
    require(not lacking, *sorted(lacking))


def test_no_incident_is_called_steady(answers):
    missed = [answer for answer in answers if answer.missed]
    assert not missed, "\n".join(map(repr, missed))


def test_no_false_alarm(answers):
    alarms = [answer for answer in answers if answer.false_alarm]
    assert not alarms, "\n".join(map(repr, alarms))


def test_nearly_all_are_right(answers):
    wrong = [answer for answer in answers if not answer.right]
    assert 1 - len(wrong) / len(answers) >= corpus.LEAST_RIGHT, "\n".join(map(repr, wrong))


@pytest.mark.parametrize(
    ("title", "verdict", "name", "score"),
    [
        ("leak_beside_cache", "leak/malloc", "make_entry < audit", "right"),
        ("leak_beside_cache", "leak/malloc", "make_entry", None),
        ("leak_beside_cache", "leak/malloc", "audit_all", None),
        ("leak_beside_cache", "leak/mappings", "audit", None),
        ("leak_beside_cache", "steady/none", "", "missed"),
        ("raw_mappings", "leak/unattributed", "", "right"),
        ("raw_mappings", "leak/unattributed", "map_span", "right"),
        ("raw_mappings", "leak/unattributed", "load_table", None),
        ("warm_up", "steady/none", "", "right"),
        ("warm_up", "unknown/too_early", "", None),
        ("warm_up", "retention/arenas", "", "false_alarm"),
    ],
)
def test_scoring(title, verdict, name, score):
    kind, cause = verdict.split("/")
    finding = {"kind": kind, "cause": cause, "text": "", "name": name, "frames": name.split()}
    answer = corpus.Answer(SCENES[title], 1, {"verdict": finding, "findings": [finding]})
    for possible in "right", "missed", "false_alarm":
        assert getattr(answer, possible) == (possible == score)
