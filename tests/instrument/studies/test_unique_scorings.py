from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import IntegrityError, connection

from instrument.research.models import Export
from instrument.studies.models import Scoring, Study
from instrument.studies.services import scorings
from instrument.trials.models import Score
from tests.support.studies import build_task_block, create_test_study, enrol, run_jobs

pytestmark = pytest.mark.django_db


def test_equal_scoring_violates_the_constraint():
    duplicate = create_test_study().scoring
    duplicate.pk = None
    with pytest.raises(IntegrityError):
        duplicate.save()


def test_get_or_create_scoring_ignores_the_order_of_solutions():
    study = create_test_study()
    first = scorings.get_or_create_scoring(study, study.space, {"a": ["x", "y"], "b": ["z"]})
    assert (
        scorings.get_or_create_scoring(study, study.space, {"b": ["z"], "a": ["y", "x"]}) == first
    )


def test_outdated_copy_of_a_draft_does_not_replace_the_adopted_scoring():
    study = create_test_study(is_open=False)
    adopted = scorings.get_or_create_scoring(study, study.space, {"a": ["x"]})
    scorings.adopt_scoring(adopted)
    scorings.get_or_create_active_scoring(study)
    assert Study.objects.get().scoring == adopted


def test_migration_merges_duplicates_and_keeps_a_score_for_every_response():
    study = create_test_study(build_task_block("rat"))
    for word in ("cheese", "milk", "snow"):
        enrol(study).answer([word])
    run_jobs()
    oldest = study.scoring
    milk, active, snow = (
        scorings.get_or_create_scoring(study, study.space, {"key": [word]})
        for word in ("milk", "placeholder", "snow")
    )
    Scoring.objects.filter(pk=active.pk).update(extra_solutions={})  # Its digest still differs.
    scorings.adopt_scoring(active)
    moved, copied, _ = Score.objects.order_by("pk")
    Score.objects.filter(pk=moved.pk).update(scoring=active)
    Score.objects.create(response=copied.response, scoring=active, values=copied.values)
    export = Export.objects.create(study=study, scoring=oldest)
    migration = import_module("instrument.studies.migrations.0005_unique_scorings")

    migration.merge_duplicate_scorings(apps, SimpleNamespace(connection=connection))
    migration.create_answer_keys(apps, None)

    assert list(study.scorings.all()) == [milk, active, snow]
    assert (active.scores.count(), Score.objects.count()) == (3, 3)
    assert Export.objects.get(pk=export.pk).scoring == active
    assert scorings.get_or_create_scoring(study, study.space) == active
    assert scorings.get_accepted_solutions(study) == {"key": ["milk", "snow"]}
