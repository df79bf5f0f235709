"""Accept participants' answers as solutions of their items, and withdraw them again."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction

from instrument.studies.models import AnswerKey, Study
from instrument.studies.selectors import lock_study
from instrument.trials.models import Response
from instrument.trials.services.rescore import ExtraSolutions, request_rescoring

type Solution = tuple[str, str]  # An item key and an answer.


def join_answer(cleaned_words: Iterable[str]) -> str:
    """Return the text that is compared with an item's solutions."""
    return " ".join(cleaned_words).strip()


@transaction.atomic
def update_answer_key(
    study: Study,
    space_name: str,
    accepted: Iterable[Response],
    withdrawn: Iterable[Solution],
    user: Any,
) -> None:
    """Change the study's answer key, and enqueue a scoring in `space_name` with the whole key."""
    lock_study(study.pk)
    answer_key = AnswerKey.objects.get_or_create(study=study)[0]
    solutions = {
        (key, answer) for key, answers in answer_key.extra_solutions.items() for answer in answers
    }
    for response in accepted:
        trial, answer = response.trial, join_answer(response.cleaned)
        if trial.solutions and answer and answer not in trial.solutions:
            solutions.add((trial.item_key, answer))
    extra_solutions: ExtraSolutions = {}
    for key, answer in sorted(solutions - set(withdrawn)):
        extra_solutions.setdefault(key, []).append(answer)
    answer_key.extra_solutions = extra_solutions
    answer_key.save()
    request_rescoring(study, space_name, extra_solutions, adopt=False, user=user)
