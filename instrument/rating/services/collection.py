"""Collection of a study's distinct answers for rating, and their deletion on erasure."""

import hashlib
import json
from collections.abc import Sequence
from itertools import batched

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from instrument.jobs.models import Job
from instrument.jobs.services import enqueue
from instrument.rating.models import DistinctAnswer, Occurrence, Panel
from instrument.rating.rubrics import WHOLE_RESPONSE_POSITION
from instrument.studies.models import Enrolment
from instrument.studies.selectors import lock_study
from instrument.trials.models import Response
from participants.models import Participant

BATCH_SIZE = 200
LOT_MODULUS = 2**31 - 1  # A prime, so that multiplying by a rater's number permutes the lots.


def collect_pending_answers(panel: Panel) -> bool:
    """Collect one batch of new answers now, or enqueue a job for more. Return True if done."""
    if panel.job and panel.job.status in (Job.Status.PENDING, Job.Status.RUNNING):
        return False
    response_ids = list(_filter_uncollected(panel).values_list("pk", flat=True)[: BATCH_SIZE + 1])
    if len(response_ids) > BATCH_SIZE:
        panel.job = enqueue("collect_for_rating", panel_id=panel.pk)
        panel.save(update_fields=["job"])
        return False
    if response_ids:
        _collect_batch(panel, response_ids)
    return True


def collect_answers(panel: Panel) -> None:
    """Collect every new answer of `panel`, one transaction a batch."""
    for batch in batched(
        _filter_uncollected(panel).values_list("pk", flat=True), BATCH_SIZE, strict=False
    ):
        _collect_batch(panel, batch)


def _filter_uncollected(panel: Panel) -> QuerySet[Response]:
    kind = Participant.Kind.SIMULATED if panel.simulated else Participant.Kind.REAL
    return Response.objects.filter(
        ~Exists(Occurrence.objects.filter(response=OuterRef("pk"))),
        counts=True,
        trial__task=panel.task,
        trial__practice=False,
        trial__enrolment__study=panel.study_id,
        trial__enrolment__participant__kind=kind,
    )


@transaction.atomic
def _collect_batch(panel: Panel, response_ids: Sequence[int]) -> None:
    lock_study(panel.study_id)
    responses = Response.objects.filter(pk__in=response_ids)
    answers: dict[str, DistinctAnswer] = {}
    occurrences: list[tuple[int, int, str]] = []
    for response, prompts, words in responses.values_list("pk", "trial__prompts", "cleaned"):
        texts = _get_rated_texts(panel, words)
        for position, text in texts.items():
            answer = _build_distinct_answer(panel, ", ".join(prompts), text)
            answers[answer.key] = answer
            occurrences.append((response, position, answer.key))
        if not texts:
            occurrences.append((response, WHOLE_RESPONSE_POSITION, ""))
    DistinctAnswer.objects.bulk_create(answers.values(), ignore_conflicts=True)
    ids = dict(DistinctAnswer.objects.filter(key__in=answers).values_list("key", "pk"))
    Occurrence.objects.bulk_create(
        (
            Occurrence(response_id=response, position=position, answer_id=ids.get(key))
            for response, position, key in occurrences
        ),
        ignore_conflicts=True,
    )


def _get_rated_texts(panel: Panel, cleaned: list[str]) -> dict[int, str]:
    """Return the texts to rate, by position, without the original order of a whole response."""
    words = {position: word for position, word in enumerate(cleaned, start=1) if word}
    if panel.rubric.is_per_word or not words:
        return words
    return {WHOLE_RESPONSE_POSITION: ", ".join(sorted(words.values()))}


def _build_distinct_answer(panel: Panel, prompts: str, text: str) -> DistinctAnswer:
    digest = hashlib.sha256(json.dumps([panel.pk, prompts, text]).encode()).hexdigest()
    # The letter keeps spreadsheets from reading the key as a number.
    key, lot = f"A{digest[:16]}", int(digest[16:], 16) % LOT_MODULUS
    return DistinctAnswer(panel=panel, key=key, lot=lot, prompts=prompts, text=text)


def delete_unique_answers(enrolment: Enrolment, **signal: object) -> None:
    """Delete the distinct answers that only `enrolment` gave, with their ratings."""
    lock_study(enrolment.study_id)
    own_occurrences = Occurrence.objects.filter(response__trial__enrolment=enrolment)
    others = Occurrence.objects.filter(answer=OuterRef("pk")).exclude(pk__in=own_occurrences)
    DistinctAnswer.objects.filter(~Exists(others), pk__in=own_occurrences.values("answer")).delete()
