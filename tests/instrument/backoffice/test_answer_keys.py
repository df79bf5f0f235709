import pytest
from django.core.exceptions import ValidationError

from instrument.studies.designs import create_study, serialize_design
from instrument.studies.models import Study
from instrument.studies.services.lifecycle import open_study
from instrument.studies.services.scorings import get_or_create_active_scoring
from instrument.trials.models import Response
from tests.support.studies import build_task_block, create_test_study, enrol, run_jobs


@pytest.fixture
def study(owner):
    return create_test_study(build_task_block("rat"), owner=owner)


def get_url(study, page="accept/"):
    return f"/admin/studies/study/{study.pk}/{page}"


def submit_answer(study, word):
    trial = enrol(study).answer([word])
    return Response.objects.get(trial=trial["id"])


def list_correct_words(scoring):
    scores = scoring.scores.filter(values__correct=True)
    return sorted(score.response.words[0] for score in scores)


def test_accepted_answers_accumulate_until_withdrawn(client, study):
    responses = [submit_answer(study, word) for word in ("milk", "snow")]
    for response in responses:  # The first scoring is still queued during the second request.
        client.post(get_url(study), {"response": response.pk})
    run_jobs()
    assert list_correct_words(study.scorings.last()) == ["milk", "snow"]

    client.post(get_url(study), {"withdraw": f"{responses[0].trial.item_key}:milk"})
    run_jobs()
    assert list_correct_words(study.scorings.last()) == ["snow"]
    assert len({str(scoring) for scoring in study.scorings.all()}) == 4


def test_every_wrong_answer_can_be_accepted(client, study):
    words = ["milk", "milk", "<b>pie</b>", "roll", "snow", "tart", "yodel", "cheese"]
    [key] = {submit_answer(study, word).trial.item_key for word in words}
    run_jobs()
    assert f"{get_url(study)}?item={key}" in client.get(get_url(study, "results/")).text

    page = client.get(get_url(study), {"item": key})
    rows = page.context["wrong_answers"]
    assert (len(rows), rows[0][:2], rows[-1][0]) == (6, ("milk", 2), "yodel")
    assert "pie</b" not in page.text
    client.post(get_url(study), {"response": rows[-1][2]})
    run_jobs()
    assert list_correct_words(study.scorings.last()) == ["cheese", "yodel"]
    assert len(client.get(get_url(study), {"item": key}).context["wrong_answers"]) == 5


def test_answer_accepted_in_a_draft_survives_opening_and_cloning(client, study):
    original_digest, response = study.digest, submit_answer(study, "milk")
    Study.objects.update(state="draft", frozen_design=None)
    client.post(get_url(study), {"response": response.pk})
    run_jobs()
    client.post(get_url(study, f"scorings/{study.scorings.last().pk}/"), {"adopt": ""})
    run_jobs()
    expected = {response.trial.item_key: ["milk"]}

    open_study(study)
    clone = create_study(serialize_design(study), "clone")
    assert get_or_create_active_scoring(clone).extra_solutions == expected
    open_study(clone)

    assert study.scoring.extra_solutions == clone.scoring.extra_solutions == expected
    assert clone.digest == study.digest != original_digest


def test_create_study_rejects_accepted_answers_that_are_not_a_list(study):
    with pytest.raises(ValidationError, match="accepted_answers"):
        create_study(serialize_design(study) | {"accepted_answers": {"key": "milk"}}, "copy")
