"""Job handlers for platform credit, bulk deletion, and the cleanup after an erasure."""

import sqlite3
from contextlib import closing

from django.contrib.auth.models import User
from django.db import connection

from instrument.jobs.models import Job
from instrument.studies.models import Enrolment, Payment, Study
from instrument.studies.services.retention import purge_study
from instrument.studies.services.withdrawal import erase_enrolments
from participants.platforms import PLATFORMS


def grant_credit(job: Job, payment_id: int) -> None:
    """Request the credit for the payment `payment_id` from the study's recruitment platform."""
    payment = Payment.objects.select_related("wave__study").get(pk=payment_id)
    platform = PLATFORMS[payment.wave.study.platform]
    assert platform.grant_credit
    platform.grant_credit(payment.wave, payment.recruitment_id)


def run_bulk_erasure(job: Job, study_id: int, enrolment_ids: list[int], user_id: int) -> None:
    """Erase the remaining enrolments among `enrolment_ids`, on behalf of the user `user_id`."""
    enrolments = Enrolment.objects.filter(study=study_id, pk__in=enrolment_ids)
    erase_enrolments(enrolments, User.objects.filter(pk=user_id).first())


def run_study_purge(job: Job, study_id: int) -> None:
    """Delete the rows and files of the study `study_id`, unless an earlier attempt has."""
    if study := Study.objects.filter(pk=study_id).first():
        purge_study(study)


def empty_database_log(job: Job) -> None:
    """Truncate SQLite's write-ahead log, which retains the old pages of deleted rows.

    Raises `TimeoutError` if the database is busy, so that the job is retried.
    """
    # A checkpoint blocks all writers while it waits for readers, hence the short timeout.
    with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=0.1)) as database:
        is_busy, *_ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if is_busy:
        raise TimeoutError("The database is in use, perhaps by an export.")
