import io
from contextlib import suppress

import pytest
from django.core.management import call_command
from django.db import transaction

from instrument.infrastructure.errors import SiteError
from instrument.studies.erasure_journal import ORIGIN_FILE, import_journal, replay_erasures
from instrument.studies.models import Enrolment, Study
from instrument.studies.services.lifecycle import close_study
from instrument.studies.services.retention import delete_study, forget_recruitment_ids
from instrument.studies.services.withdrawal import erase_enrolment
from instrument.trials.models import Response
from participants.models import Participant
from tests.support.studies import create_test_study, enrol


@pytest.fixture
def enrolment(db, settings, tmp_path):
    """Return the first of two enrolments with an answer each."""
    settings.HOME = tmp_path
    study = create_test_study()
    participants = [enrol(study), enrol(study)]
    for participant in participants:
        participant.answer()
    return participants[0].enrolment


@pytest.fixture
def commit_then_restore(django_capture_on_commit_callbacks):
    """Return a function that calls `change` as if it committed, then restores the database."""

    def run_change(change):
        with transaction.atomic():
            with django_capture_on_commit_callbacks(execute=True):
                change()
            transaction.set_rollback(True)

    return run_change


def test_replay_erases_only_restored_participant_once(enrolment, commit_then_restore, tmp_path):
    code, study = enrolment.participant.code, enrolment.study
    commit_then_restore(lambda: erase_enrolment(enrolment))
    [entry] = (tmp_path / "erasures").iterdir()
    assert (entry.read_bytes(), code in entry.name) == (b"", False)
    assert Response.objects.count() == 2
    for _ in range(2):
        replay_erasures()
        assert (Response.objects.count(), study.erasures.count()) == (1, 1)
    assert not Enrolment.objects.filter(participant__code=code).exists()


def test_study_command_on_backup_replays_journal_of_its_origin(
    enrolment, commit_then_restore, settings, tmp_path
):
    commit_then_restore(lambda: erase_enrolment(enrolment))
    settings.HOME = tmp_path / "backup"
    settings.HOME.mkdir()
    (settings.HOME / ORIGIN_FILE).write_text(str(tmp_path))
    call_command("rescore", enrolment.study.slug, stdout=io.StringIO())
    assert Response.objects.count() == 1


def test_replay_repeats_forgetting_of_recruitment_ids(enrolment, commit_then_restore):
    Participant.objects.update(recruitment_id="abc")
    study = enrolment.study
    commit_then_restore(lambda: (close_study(study), forget_recruitment_ids(study)))
    replay_erasures()
    assert list(Participant.objects.values_list("recruitment_id", flat=True)) == ["", ""]


def test_study_deletion_is_repeated_by_restore_but_not_in_archive(
    enrolment, commit_then_restore, settings, tmp_path
):
    study, other_study = enrolment.study, create_test_study()
    commit_then_restore(lambda: (close_study(study), delete_study(study)))
    settings.HOME = tmp_path / "archive"
    settings.HOME.mkdir()
    (settings.HOME / ORIGIN_FILE).write_text(str(tmp_path))
    replay_erasures()
    assert Response.objects.count() == 2
    import_journal(settings.HOME)
    replay_erasures()
    assert list(Study.objects.all()) == [other_study]
    assert not Participant.objects.exists()


def test_erasure_that_rolls_back_is_not_replayed(enrolment, commit_then_restore):
    def erase_and_fail():
        with suppress(KeyError), transaction.atomic():
            erase_enrolment(enrolment)
            raise KeyError

    commit_then_restore(erase_and_fail)
    replay_erasures()
    assert Response.objects.count() == 2


def test_erasure_fails_if_journal_is_not_writable(enrolment, tmp_path):
    (tmp_path / "erasures").touch()
    with pytest.raises(SiteError, match="erasures"):
        erase_enrolment(enrolment)
    assert Response.objects.count() == 2
