"""Applying a platform's submission statuses to enrolments and payments, in bulk."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from instrument.jobs.services import enqueue
from instrument.studies.models import Enrolment, Wave
from instrument.studies.services.payments import delete_payments
from participants.models import Participant, SubmissionStatus
from participants.status_lists import ACCEPTED

PREVIEW = "preview"  # Not a platform's status: the id is a researcher's own.


@dataclass
class StatusGroup:
    """The listed ids that have one status, classified by what the study stores about them."""

    status: str
    enrolled_ids: list[str] = field(default_factory=list)
    erased_ids: list[str] = field(default_factory=list)  # Only a payment remains.
    unknown_ids: list[str] = field(default_factory=list)
    finished_count: int = 0  # Of `enrolled_ids`: those who completed the wave.
    marked_count: int = 0  # Of `enrolled_ids`: those who already have a mark in the wave.


def group_by_status(wave: Wave, statuses: Mapping[str, str]) -> list[StatusGroup]:
    """Match the ids in `statuses` with the enrolments and payments of `wave`. Writes nothing."""
    enrolments = wave.study.enrolments.filter_counted()
    marked_waves = dict(enrolments.values_list("participant__recruitment_id", "submission_wave"))
    finished = enrolments.filter(completions__wave=wave.number)
    finished_ids = set(finished.values_list("participant__recruitment_id", flat=True))
    paid_ids = set(wave.payments.values_list("recruitment_id", flat=True))
    groups = {name: StatusGroup(name) for name in [*SubmissionStatus.values, PREVIEW, ACCEPTED]}
    for recruitment_id, status in sorted(statuses.items()):
        group = groups[status]
        if recruitment_id in marked_waves:
            group.enrolled_ids.append(recruitment_id)
            group.finished_count += recruitment_id in finished_ids
            group.marked_count += marked_waves[recruitment_id] == wave.number
        elif recruitment_id in paid_ids:
            group.erased_ids.append(recruitment_id)
        else:
            group.unknown_ids.append(recruitment_id)
    return [group for group in groups.values() if group.status in statuses.values()]


@transaction.atomic
def apply_statuses(
    wave: Wave, statuses: Mapping[str, str], erased_statuses: Collection[str], user: Any
) -> str:
    """Mark each id in `statuses`, and enqueue the erasure of those in `erased_statuses`.

    Return the summary that is logged. `ACCEPTED` removes a mark in `wave`, and `PREVIEW` converts
    the enrolment to a preview. Repeating the call changes nothing more.
    """
    study, ids_by_status = wave.study, defaultdict(list)
    for recruitment_id, status in statuses.items():
        ids_by_status[status].append(recruitment_id)
    changes: list[tuple[int, str]] = []
    erased_pks: list[int] = []
    for status, ids in ids_by_status.items():
        enrolments = study.enrolments.filter_counted().filter(participant__recruitment_id__in=ids)
        if status == PREVIEW:
            count = Participant.objects.filter(enrolment__in=enrolments).update(kind=PREVIEW)
            delete_payments(study, Q(recruitment_id__in=ids))
            changes.append((count, "made previews"))
            continue
        count = _mark_enrolments(enrolments, wave.number, status)
        wave.payments.filter(recruitment_id__in=ids).update(submission_status=status)
        changes.append((count, f"marked as {status.replace('_', ' ')}" if status else "unmarked"))
        if status != ACCEPTED and status in erased_statuses:
            erased_pks += enrolments.values_list("pk", flat=True)
    if erased_pks:
        enqueue("erase_enrolments", study_id=study.pk, enrolment_ids=erased_pks, user_id=user.pk)
    changes.append((len(erased_pks), "to be erased"))
    counts = ", ".join(f"{count} {label}" for count, label in changes if count)
    summary = f"Updated the submissions of wave {wave.number}: {counts or 'no change'}."
    study.audit_entries.create(user=user, action=summary)
    return summary


def _mark_enrolments(enrolments: QuerySet[Enrolment], wave_number: int, status: str) -> int:
    """Set or clear the mark of `wave_number`, keeping any earlier wave's. Return the count."""
    if status == ACCEPTED:
        marked = enrolments.filter(submission_wave=wave_number)
        return marked.update(submission_status=ACCEPTED, submission_wave=None)
    unchanged = Q(submission_wave=wave_number, submission_status=status)
    outdated = enrolments.exclude(unchanged).exclude(submission_wave__lt=wave_number)
    return outdated.update(submission_status=status, submission_wave=wave_number)
