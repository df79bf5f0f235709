"""Tests of studies that were opened before the bridge task's version changed."""

import pytest

from instrument.jobs.models import Job
from instrument.studies.bootstrap import prepare_site
from instrument.studies.models import Scoring, Study
from instrument.trials.models import Score
from instrument.trials.services.rescore import request_rescoring
from scoring.tasks import TASKS
from tests.support.studies import build_task_block, create_test_study, enrol, run_jobs

pytestmark = pytest.mark.django_db


def test_upgrade_moves_demo_and_play_to_default_space(space):
    prepare_site()
    Scoring.objects.update(space_name="minilm", space="minilm@older", scorer="1")
    prepare_site()
    prepare_site()
    for study in Study.objects.exclude(purpose=Study.Purpose.RESEARCH):
        assert study.is_running
        assert [scoring.space for scoring in study.scorings.all()] == [
            "minilm@older",
            space.identity,
        ]
        assert study.scoring.space == space.identity
    assert Job.objects.filter(kind="rescore").count() == 2


def test_upgrade_keeps_space_that_operator_chose():
    prepare_site()
    Scoring.objects.update(space_name="missing.txt", scorer="1")
    prepare_site()
    assert [job.arguments["space_name"] for job in Job.objects.all()] == ["missing.txt"] * 2


def test_waiting_study_shows_stored_summary_and_scores_pending_response_later(monkeypatch):
    monkeypatch.setattr(TASKS["bridge"], "version", 1)
    study = create_test_study(build_task_block(count=2, feedback="after"))
    participant = enrol(study)
    participant.answer()
    run_jobs()
    stored = Score.objects.get()
    del stored.values["linkage"], stored.values["alignment_unmatched"]
    stored.values["alignment"] = 0.37
    stored.save()
    participant.answer()
    participant.client.get(f"/s/{study.slug}/")
    monkeypatch.undo()

    run_jobs()
    assert not Job.objects.filter(status=Job.Status.FAILED).exists()
    assert Score.objects.count() == 1
    assert ".37" in participant.client.get(f"/s/{study.slug}/summary/").text

    request_rescoring(study, study.space, {}, adopt=True)
    run_jobs()
    study.refresh_from_db()
    assert study.scoring.scores.count() == 2
    assert Score.objects.get(pk=stored.pk).values == stored.values
