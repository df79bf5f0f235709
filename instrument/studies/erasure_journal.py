"""A record of erasures outside the database, so that restoring a backup cannot undo one.

An entry is an empty file, named by its kind and a hash: of the erased participant's random code, or
of a study. It says nothing about a person, and copying one journal over another merges the two.
"""

import hashlib
import logging
from contextlib import suppress
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import transaction

from instrument.infrastructure.paths import sync_to_disk, verify_directory_is_writable
from instrument.studies.models import Enrolment, Study
from instrument.studies.services.lifecycle import close_study
from instrument.studies.services.retention import delete_study, forget_recruitment_ids
from instrument.studies.services.withdrawal import erase_enrolment

logger = logging.getLogger(__name__)

DIRECTORY_NAME = "erasures"
# A backup's link to the home that it was made from, whose journal has the later erasures.
ORIGIN_FILE = "origin.txt"
PARTICIPANT, STUDY, RECRUITMENT_IDS = "participant", "study", "ids"


def get_journal_directory() -> Path:
    return settings.HOME / DIRECTORY_NAME


def record_erasure(enrolment: Enrolment, **kwargs: object) -> None:
    """Record the erasure of `enrolment`, unless its study's deletion covers it. For `pre_erase`."""
    if not enrolment.study.deleted_at:
        _write_entry_on_commit(_name_entry(PARTICIPANT, enrolment.participant.code))


def record_study_deletion(study: Study, **kwargs: object) -> None:
    """Record the deletion of `study`, unless it never opened. For `pre_delete_study`."""
    if study.opened_at:
        _write_entry_on_commit(_name_study_entry(STUDY, study))


def record_forgotten_ids(study: Study, **kwargs: object) -> None:
    """Record the deletion of the recruitment ids of `study`. For `pre_forget_ids`."""
    _write_entry_on_commit(_name_study_entry(RECRUITMENT_IDS, study))


def import_journal(backup: Path) -> None:
    """Add the entries of `backup`, and those of the home that it was made from."""
    _write_entries(_read_entries(backup) | _read_origin_entries(backup))


def replay_erasures() -> None:
    """Repeat each erasure in the journal that the database lacks.

    A backup that is opened as a home also takes its origin's later entries, except for whole
    studies: it may be the only archive of one.
    """
    _write_entries({e for e in _read_origin_entries(settings.HOME) if not e.startswith(STUDY)})
    entries = _read_entries(settings.HOME)
    # Participants come first, because erasing one can record a payment with their id.
    if entries and (count := _replay_participants(entries) + _replay_studies(entries)):
        logger.warning("Erasures and deletions repeated after a restore: %d.", count)


def _replay_participants(entries: set[str]) -> int:
    codes = Enrolment.objects.values_list("participant__code", flat=True)
    erased_codes = [code for code in codes if _name_entry(PARTICIPANT, code) in entries]
    for code in erased_codes:
        with suppress(Enrolment.DoesNotExist):  # Another process is replaying too.
            erase_enrolment(Enrolment.objects.get(participant__code=code))
    return len(erased_codes)


def _replay_studies(entries: set[str]) -> int:
    count = 0
    studies = Study.objects.filter(deleted_at=None).exclude(opened_at=None)
    for study in studies.defer("frozen_design"):
        is_deleted = _name_study_entry(STUDY, study) in entries
        has_forgotten_ids = _name_study_entry(RECRUITMENT_IDS, study) in entries
        if is_deleted or (has_forgotten_ids and not study.ids_forgotten_at):
            with suppress(Study.DoesNotExist):
                if study.state != Study.State.CLOSED:
                    close_study(study)
                (delete_study if is_deleted else forget_recruitment_ids)(study)
            count += 1
    return count


def _name_study_entry(kind: str, study: Study) -> str:
    # A restore can reuse a primary key, and a dump truncates times to milliseconds.
    assert study.opened_at
    return _name_entry(kind, f"{study.pk} {study.seed} {study.opened_at:%Y%m%d%H%M%S}")


def _name_entry(kind: str, identity: str) -> str:
    return f"{kind}-{hashlib.sha256(f'{kind}:{identity}'.encode()).hexdigest()}"


def _read_entries(home: Path) -> set[str]:
    try:
        return {path.name for path in (home / DIRECTORY_NAME).iterdir()}
    except FileNotFoundError:
        return set()


def _read_origin_entries(home: Path) -> set[str]:
    try:
        return _read_entries(Path((home / ORIGIN_FILE).read_text("utf-8")))
    except OSError, ValueError:  # Not a backup, or its origin is out of reach.
        return set()


def _write_entry_on_commit(entry: str) -> None:
    """Raise `SiteError` now, which rolls the erasure back, if the journal is not writable."""
    verify_directory_is_writable(get_journal_directory())
    transaction.on_commit(partial(_write_entries, {entry}))


def _write_entries(entries: set[str]) -> None:
    directory = get_journal_directory()
    directory.mkdir(exist_ok=True)
    if new_paths := [directory / entry for entry in entries if not (directory / entry).exists()]:
        for path in new_paths:
            path.touch()
        sync_to_disk(directory)
