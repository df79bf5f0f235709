"""Tests of per-task scorer versions."""

from importlib import import_module

import pytest
from django.apps import apps

from instrument.studies.bootstrap import prepare_site
from instrument.studies.models import Scoring, Study
from instrument.studies.selectors import get_scorer_label
from instrument.studies.services import scorings
from scoring.errors import ScoringError
from scoring.tasks import TASKS
from tests.support.studies import build_task_block, create_test_study

pytestmark = pytest.mark.django_db

EXAMPLE = {"task": "bridge", "prompts": ["ocean", "music"], "words": ["wave"]}
EXAMPLE_BLOCK = {"name": "example", "kind": "example", "example": EXAMPLE}


def test_new_task_version_pauses_only_studies_with_task(monkeypatch, django_assert_num_queries):
    monkeypatch.setattr(TASKS["bridge"], "version", 1)
    prepare_site()
    play, unaffected = Study.objects.get(slug="play"), create_test_study(build_task_block("rat"))
    affected = [
        create_test_study(),
        create_test_study(EXAMPLE_BLOCK, build_task_block("rat")),
        play,
    ]
    assert {study.scoring.scorer for study in [unaffected, *affected]} == {"1"}
    monkeypatch.setattr(TASKS["bridge"], "version", 2)
    with django_assert_num_queries(0):
        assert unaffected.is_running
        assert scorings.load_scoring_space(unaffected.scoring)
        for study in affected:
            assert study.needs_rescoring
            with pytest.raises(ScoringError, match=r"scorer bridge 2\. Rescore"):
                scorings.load_scoring_space(study.scoring)


def test_scorer_label_lists_own_tasks_above_version_one(monkeypatch):
    for name, version in {"dat": 12, "bridge": 2, "aut": 3}.items():
        monkeypatch.setattr(TASKS[name], "version", version)
    study = create_test_study(*map(build_task_block, ["dat", "rat", "bridge"]))
    assert study.scoring.scorer == get_scorer_label(study) == "bridge 2, dat 12"
    assert list(map(study.scoring.get_task_version, ["bridge", "dat", "rat"])) == [2, 12, 1]


def test_draft_scoring_follows_blocks(monkeypatch):
    monkeypatch.setattr(TASKS["bridge"], "version", 1)
    study = create_test_study(build_task_block("rat"), is_open=False)
    original = scorings.get_or_create_active_scoring(study)
    study.blocks.create(position=20, **EXAMPLE_BLOCK)
    assert scorings.get_or_create_active_scoring(study) == original
    monkeypatch.setattr(TASKS["bridge"], "version", 2)
    assert Scoring.objects.get().is_outdated
    assert scorings.get_or_create_active_scoring(study).scorer == "bridge 2"


def test_migration_populates_task_names():
    prepare_site()
    create_test_study(EXAMPLE_BLOCK, build_task_block("dat"))
    scorings.get_or_create_active_scoring(create_test_study(build_task_block("aut"), is_open=False))
    expected = list(Scoring.objects.values_list("task_names"))
    Scoring.objects.update(task_names=[])
    migration = import_module("instrument.studies.migrations.0002_scoring_task_names")
    migration.populate_task_names(apps, None)
    assert list(Scoring.objects.values_list("task_names")) == expected
