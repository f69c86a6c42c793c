"""One seed of the corpus. //tests/corpus:table runs twenty."""

import corpus
import pytest
from harness import require

SCENES = corpus.all_scenes().values()


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    scenes = [scene for scene in SCENES if not scene.needs.lacking()]
    return corpus.run(scenes, [1], tmp_path_factory.mktemp("snapshots"))


def test_every_scene_can_run():
    lacking = {scene.needs.lacking() for scene in SCENES} - {None}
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
