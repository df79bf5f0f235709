"""Participant counts by arm: progress through the study, and data-quality flags."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.db.models.lookups import Regex

from instrument.research.results.flags import FLAGS
from instrument.research.results.sample import NO_ARM, ArmNames, get_analysed_responses
from instrument.studies.models import Enrolment, Question, QuestionAnswer, Study, WaveCompletion
from instrument.trials.models import Response, Score
from participants.models import SubmissionStatus

Status = Enrolment.Status


class ArmCounts(NamedTuple):
    """A labelled row of participant counts. `flag` is its key in `FLAGS`, if it has one."""

    label: str
    counts: list[int]  # One for each arm.
    total: int
    flag: str = ""


def get_arm_names(study: Study) -> ArmNames:
    """Return the arm names by id, with a last entry for participants without an arm."""
    arms = dict(study.arms.values_list("pk", "name"))
    return arms | {NO_ARM: "not assigned" if arms else "everyone"}


def count_flow(study: Study, enrolments: QuerySet[Enrolment], arms: ArmNames) -> list[ArmCounts]:
    """Count participants at each step to completion. Erased ones still count as consented."""
    erased = _count_by_arm(study.erasures.all())
    consented = _count_by_arm(enrolments) + erased
    steps: dict[str, Mapping[int, int]] = {"Consented": consented}
    if len(arms) > 1:
        steps["Randomised"] = {arm: n for arm, n in consented.items() if arm != NO_ARM}
    responses = Response.objects.filter(
        _build_nonblank_filter("cleaned"),
        counts=True,
        trial__enrolment=OuterRef("pk"),
        trial__practice=False,
    )
    steps["Gave an answer"] = _count_by_arm(enrolments.filter(Exists(responses)))
    for wave in list(study.waves.all())[:-1]:
        finished = WaveCompletion.objects.filter(enrolment__in=enrolments, wave=wave.number)
        steps[f"Finished wave {wave.number}"] = _count_by_arm(finished, "enrolment__arm")
    for status in (Status.COMPLETED, Status.ACTIVE, Status.WAITING, Status.STOPPED):
        steps[str(status.label)] = _count_by_arm(enrolments.filter(status=status))
    steps["Erased"] = erased
    marks = enrolments.exclude(submission_wave=None).order_by(
        "submission_wave", "submission_status"
    )
    for number, mark in marks.values_list("submission_wave", "submission_status").distinct():
        marked = enrolments.filter(submission_wave=number, submission_status=mark)
        label = f"Marked as {SubmissionStatus(mark).label.lower()} in wave {number}, and included"
        steps[label] = _count_by_arm(marked)
    return [_build_row(label, counts, arms) for label, counts in steps.items()]


def count_flags(
    enrolments: QuerySet[Enrolment], scores: QuerySet[Score], arms: ArmNames
) -> list[ArmCounts]:
    """Count, for each data-quality flag, the participants with at least one flagged answer."""
    checks = QuestionAnswer.objects.filter(question__kind=Question.Kind.ATTENTION)
    failed = checks.filter(~Q(value=F("question__expected")), enrolment__in=enrolments)
    failed_counts = _count_by_arm(enrolments.filter(pk__in=failed.values("enrolment")))
    rows = [_build_row("Failed an attention check", failed_counts, arms)]
    aggregates = {
        f"flag_{name}": Count("trial__enrolment", filter=condition, distinct=True)
        for name, (_, condition) in FLAGS.items()
    }
    responses = get_analysed_responses(enrolments).values(arm=F("trial__enrolment__arm"))
    groups: list[Any] = list(responses.annotate(**aggregates))
    for name, (label, _) in FLAGS.items():
        counts = {group["arm"] or NO_ARM: group[f"flag_{name}"] for group in groups}
        rows.append(_build_row(label, counts, arms)._replace(flag=name))
    unscorable = scores.exclude(problem="").filter(_build_nonblank_filter("response__cleaned"))
    for label, flagged in [
        (
            "Gave an answer that has no score",
            enrolments.filter(pk__in=unscorable.values("response__trial__enrolment")),
        ),
        ("Asked for extra time", enrolments.filter(extra_time=True)),
    ]:
        rows.append(_build_row(label, _count_by_arm(flagged), arms))
    return rows


def _build_nonblank_filter(lookup: str) -> Regex:
    """Return the condition that the JSON list of cleaned words at `lookup` has a non-empty one."""
    return Regex(Cast(lookup, TextField()), r'[^\[\]", ]')


def _count_by_arm(queryset: QuerySet[Any], arm_lookup: str = "arm") -> Counter[int]:
    counts = queryset.values_list(arm_lookup).annotate(Count("pk"))
    return Counter({arm or NO_ARM: count for arm, count in counts})


def _build_row(label: str, counts: Mapping[int, int], arms: ArmNames) -> ArmCounts:
    return ArmCounts(label, [counts.get(arm, 0) for arm in arms], sum(counts.values()))
