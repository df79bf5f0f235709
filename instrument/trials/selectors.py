"""Read-only queries: a browser's trial, item selection and time limits."""

from collections.abc import Iterator, Sequence
from itertools import islice
from math import ceil
from typing import Any
from uuid import UUID

from django.db.models import Exists, F, OuterRef, QuerySet
from django.http import HttpRequest

from instrument.infrastructure.database import compile_select_once
from instrument.studies.models import Block, Enrolment
from instrument.studies.pools import ItemCopy, get_pool, select_items
from instrument.studies.selectors import can_resume_enrolment
from instrument.trials.models import Trial
from participants.browsers import get_browser_digest
from participants.models import Consent
from scoring.tasks import get_task


def can_continue_study(enrolment: Enrolment) -> bool:
    """Return whether the study is running. Previews and simulations continue in any state."""
    return not enrolment.is_real or enrolment.study.is_running


def find_browser_trial(request: HttpRequest, trial_id: UUID) -> Trial | None:
    """Return the trial, or None unless it belongs to the requesting browser's participant.

    Reading its words also requires read permission, which the caller must check.
    """
    for trial in _query_browser_trial(trial_id, get_browser_digest(request)):
        trial.enrolment.proof, trial.enrolment.proved_at = trial.proof, trial.proved_at
        if can_resume_enrolment(request, trial.enrolment):
            return trial
    return None


@compile_select_once
def _query_browser_trial(trial_id: UUID, browser: str) -> QuerySet[Trial]:
    """Select the trial with every related row that a request needs, in one query."""
    consents = Consent.objects.filter(
        participant=OuterRef("enrolment__participant"),
        form=OuterRef("enrolment__study__consent_form"),
    )
    trials = Trial.objects.filter(pk=trial_id, enrolment__participant__browsers__digest=browser)
    link = "enrolment__participant__browsers"
    link_fields = {name: F(f"{link}__{name}") for name in ("proof", "proved_at")}
    return (
        trials.annotate(**link_fields, has_consent=Exists(consents))  # type: ignore[no-redef]
        .select_related("enrolment__participant", "enrolment__study__scoring")
        .defer("enrolment__study__frozen_design")
    )


@compile_select_once
def _query_item_history(enrolment_id: int) -> QuerySet[Trial, Any]:
    """Return the block id and item key of each stored trial of the enrolment."""
    return Trial.objects.filter(enrolment=enrolment_id).values_list("block", "item_key")


def get_next_trial_number(enrolment: Enrolment) -> int:
    return len(_query_item_history(enrolment.pk)) + 1


def select_next_item(enrolment: Enrolment, block: Block) -> ItemCopy | None:
    """Return the next item of `block` after the stored trials, or None if the block is finished."""
    return next(select_remaining_items(enrolment, block, _query_item_history(enrolment.pk)), None)


def select_remaining_items(
    enrolment: Enrolment, block: Block, history: Sequence[tuple[int | None, str]]
) -> Iterator[ItemCopy]:
    """Yield the items that `enrolment` has yet to answer in `block`, in presentation order.

    `history` holds the block id and item key of each earlier trial. Its items are skipped, unless
    the task is repeatable.
    """
    pool = get_pool(block)
    remaining_count = pool["count"] - sum(block_id == block.pk for block_id, _ in history)
    if remaining_count > 0:
        seen_keys = set() if get_task(pool["task"]).is_repeatable else {key for _, key in history}
        items = select_items(enrolment, block, pool)
        eligible = (item for item in items if item["key"] not in seen_keys)
        yield from islice(eligible, remaining_count)


def get_time_limit(enrolment: Enrolment, block: Block) -> int | None:
    """Return the limit of `block` in seconds, with any extra time; None or 0 if it is untimed."""
    seconds = get_pool(block)["seconds"]
    extra_percent = enrolment.study.extra_time_percent if enrolment.extra_time else 0
    return seconds and ceil(seconds * (100 + extra_percent) / 100)
