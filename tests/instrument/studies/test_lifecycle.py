import pytest
from django.core.exceptions import ValidationError

from instrument.studies.models import Study
from instrument.studies.services import lifecycle
from tests.support.studies import create_test_study

pytestmark = pytest.mark.django_db


def run_during_validation(monkeypatch, action):
    validate_design = lifecycle.validate_design

    def validate_then_act(study):
        pools = validate_design(study)
        monkeypatch.undo()
        action(Study.objects.get())
        return pools

    monkeypatch.setattr(lifecycle, "validate_design", validate_then_act)


def test_open_study_rejects_a_design_edited_during_validation(monkeypatch):
    study = create_test_study(is_open=False)
    run_during_validation(monkeypatch, lambda study: study.blocks.update(count=2))
    with pytest.raises(ValidationError, match="design changed"):
        lifecycle.open_study(study)
    assert Study.objects.get().state == "draft"


def test_concurrent_open_study_freezes_once(monkeypatch):
    study = create_test_study(is_open=False)
    run_during_validation(monkeypatch, lifecycle.open_study)
    lifecycle.open_study(study)
    assert (study.state, study.audit_entries.count()) == ("open", 1)


def test_repeated_close_study_logs_once():
    study = create_test_study()
    lifecycle.close_study(study)
    lifecycle.close_study(study)
    assert study.audit_entries.filter(action__contains="closed").count() == 1
