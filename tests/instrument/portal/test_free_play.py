"""Tests of free play's shared links, typed targets and summary."""

import pytest

from instrument.studies.models import Study
from instrument.trials.models import Trial
from tests.support.studies import create_test_study, enrol, run_jobs

pytestmark = pytest.mark.django_db


@pytest.fixture
def player():
    study = create_test_study()
    Study.objects.update(purpose=Study.Purpose.PLAY)
    return enrol(study)


def post_targets(player, targets):
    return player.client.post(f"/s/{player.study.slug}/new/", {"m": 2, "n": 2, "targets": targets})


def test_shared_link_offers_its_targets_despite_open_trial(player):
    post_targets(player, "ocean, music")
    page = player.client.get(f"/s/{player.study.slug}/?m=2&n=2&targets=candle,beehive").text
    assert 'value="candle,beehive"' in page
    assert "Back to your unfinished bridge" in page
    assert Trial.objects.get().is_open


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        ("volcanno, library", "Did you mean “volcano”?"),
        ("cat dog", "Put commas between targets: cat, dog."),
        ("xqzvkw", "Please choose an ordinary word."),
    ],
)
def test_unknown_target_is_rejected_with_remedy(player, targets, message):
    page = post_targets(player, targets).text
    assert message in page
    assert f'value="{targets}"' in page
    assert not Trial.objects.exists()


def test_summary_omits_skipped_bridges(player):
    post_targets(player, "candle, beehive")
    post_targets(player, "ocean, music")
    player.answer(["wave", "song"])
    run_jobs()
    page = player.client.get(f"/s/{player.study.slug}/summary/").text
    assert "wave, song" in page
    assert "beehive" not in page
