"""Requesting and deleting stored exports and reports."""

import shutil
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import transaction
from django.utils import timezone

from instrument.jobs.services import enqueue
from instrument.research.models import Export, Report
from instrument.studies.models import Enrolment, Scoring
from instrument.studies.selectors import lock_study

MAX_SYNCHRONOUS_SCORES = 2000
REPORT_MAX_AGE = timedelta(seconds=30)


@transaction.atomic
def request_export(export: Export, user: Any) -> None:
    """Save `export`, enqueue the job that writes it, and add an audit entry for `user`."""
    lock_study(export.study_id)
    export.requested_by = user
    export.job = enqueue("export", export_id=str(export.pk))
    export.save()
    export.study.audit_entries.create(user=user, action=f"Requested the export {export}.")


def request_report_if_large(scoring: Scoring | None, *, simulated: bool) -> Report | None:
    """Get or create the stored report of `scoring`, and enqueue a job if it is missing or stale.

    Return None if `scoring` is None or has at most `MAX_SYNCHRONOUS_SCORES` scores: the caller
    can then render the report in the request without delaying participants.
    """
    if not (scoring and scoring.scores.all()[MAX_SYNCHRONOUS_SCORES:].exists()):
        return None
    with transaction.atomic():
        lock_study(scoring.study_id)
        report = Report.objects.get_or_create(scoring=scoring, simulated=simulated)[0]
        finished_at = report.job and report.job.finished_at
        if report.job is None or (finished_at and finished_at < timezone.now() - REPORT_MAX_AGE):
            report.job = enqueue("report", report_id=report.pk)
            report.save(update_fields=["job"])
    return report


def delete_exports_and_reports(enrolment: Enrolment, **kwargs: object) -> None:
    """Delete the study's exports and reports: finished or not, any may contain `enrolment`."""
    lock_study(enrolment.study_id)
    Export.objects.filter(study=enrolment.study_id).delete()
    Report.objects.filter(scoring__study=enrolment.study_id).delete()


def delete_files_on_commit(instance: Export, **kwargs: object) -> None:
    """Delete the directory of the deleted export `instance` when the transaction commits."""
    transaction.on_commit(partial(shutil.rmtree, instance.path.parent, ignore_errors=True))
