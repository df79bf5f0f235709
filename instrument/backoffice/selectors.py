"""Database reads for the backoffice's admin classes and views."""

from datetime import timedelta
from typing import Any

from django.db.models import Count, Func, OuterRef, Prefetch, Q, QuerySet, Subquery, Value
from django.db.models.functions import Replace
from django.utils import timezone

from instrument.jobs.models import Job
from instrument.studies.models import Enrolment, Erasure, Payment, Study
from instrument.trials.models import Trial
from participants.models import Participant


def annotate_enrolled_count(studies: QuerySet[Study]) -> QuerySet[Study]:
    """Annotate `enrolled_count`: the real enrolments, erased ones too."""
    real_count, erased_count = (
        Subquery(rows.filter(study=OuterRef("pk")).values(total=Func("pk", function="COUNT")))
        for rows in (Enrolment.objects.filter_counted(), Erasure.objects.all())
    )
    return studies.annotate(enrolled_count=real_count + erased_count)


def prefetch_study(lookup: str) -> Any:
    """Return a `Prefetch` of the study at `lookup`, with `frozen_design` deferred."""
    return Prefetch(lookup, Study.objects.defer("frozen_design"))


def get_payments(study: Study) -> QuerySet[Payment]:
    """Return the payments by wave and id. Arrival order could match them to exported rows."""
    return Payment.objects.filter(wave__study=study).order_by("wave__number", "recruitment_id")


def get_returning_enrolments(study: Study) -> QuerySet[Enrolment]:
    """Return unmarked, unfinished enrolments past wave 1. Active ones need the invitation too."""
    statuses = [Enrolment.Status.WAITING, Enrolment.Status.ACTIVE]
    enrolments = study.enrolments.filter_counted()
    return enrolments.filter(status__in=statuses, wave__gt=1, submission_status="")


def find_enrolments(studies: QuerySet[Study], identifier: str) -> QuerySet[Enrolment]:
    """Return the enrolments whose code, pseudonym or recruitment id is `identifier`.

    A recruitment id may match in several of `studies`, but only once in each.
    """
    normalised = "".join(filter(str.isalnum, identifier.upper()))
    enrolments = Enrolment.objects.filter(study__in=studies).select_related("study")
    return enrolments.alias(code=Replace("participant__code", Value("-"))).filter(
        Q(code=normalised)
        | Q(participant__pseudonym=normalised)
        | Q(participant__recruitment_id=identifier.lower(), participant__kind=Participant.Kind.REAL)
    )


def get_unfinished_jobs(study: Study) -> QuerySet[Job]:
    """Return the pending and running jobs of `study`, and those that failed in the last hour."""
    statuses = [Job.Status.PENDING, Job.Status.RUNNING, Job.Status.FAILED]
    jobs = Job.objects.filter(status__in=statuses, arguments__study_id=study.pk)
    return jobs.exclude(finished_at__lt=timezone.now() - timedelta(hours=1)).order_by("pk")


def get_scorings_with_solutions(study: Study) -> list[tuple[Any, list[Any]]]:
    """Return each scoring, with the cues and extra solutions of each item that it extends."""
    scorings = study.scorings.annotate(score_count=Count("scores")).order_by("pk")
    keys = {key for scoring in scorings for key in scoring.extra_solutions}
    trials = Trial.objects.filter(enrolment__study=study, item_key__in=keys)
    cues = dict(trials.order_by().values_list("item_key", "prompts").distinct())
    return [
        (scoring, [(cues.get(key, []), words) for key, words in scoring.extra_solutions.items()])
        for scoring in scorings
    ]
