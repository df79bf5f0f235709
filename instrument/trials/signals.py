"""The receiver that prepares a participant's trials for erasure."""

from typing import Any

from django.db.models import QuerySet

from instrument.jobs.models import Job
from instrument.studies.models import Enrolment
from instrument.studies.selectors import lock_study
from instrument.trials.models import Response


def lock_rows_and_delete_jobs(enrolment: Enrolment, **kwargs: Any) -> None:
    """Lock the trials and responses of `enrolment` until commit, and delete their scoring jobs.

    The locks wait for pending inserts of responses, scores and log entries, and block new ones.
    PostgreSQL would otherwise reject the erasure because of a row that its cascade had not seen.
    """
    responses = Response.objects.filter(trial__enrolment=enrolment)
    # Every writer locks in this order, which prevents deadlocks: study, trial, job, response.
    lock_study(enrolment.study_id)
    _lock_rows(enrolment.trials.all())
    job_ids = _lock_rows(Job.objects.filter(pk__in=responses.values("job")))
    _lock_rows(responses)
    # A job records the time of its response, and its error may quote the response.
    Job.objects.filter(pk__in=job_ids).delete()


def _lock_rows(rows: QuerySet[Any]) -> list[Any]:
    return list(rows.select_for_update(of=["self"]).order_by("pk").values_list("pk", flat=True))
