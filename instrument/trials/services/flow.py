"""Advance an enrolment to its next page, questionnaire or trial."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from instrument.infrastructure.database import compile_select_once, insert_row
from instrument.items.models import compute_item_key
from instrument.studies.forms import QuestionnaireForm
from instrument.studies.models import Block, Enrolment, Study
from instrument.studies.pools import ItemCopy, get_pool
from instrument.studies.selectors import FREE_PLAY_TASK
from instrument.studies.services.progress import (
    advance_enrolment,
    finish_block,
    list_enrolment_blocks,
)
from instrument.trials import selectors
from instrument.trials.models import Trial
from instrument.trials.services.clock import correct_clock_regression
from instrument.trials.services.responses import close_from_draft

TEXT_BLOCK_KINDS = (Block.Kind.INSTRUCTIONS, Block.Kind.EXAMPLE, Block.Kind.BREAK)


class QuestionnaireDueError(Exception):
    """A questionnaire must be answered before the next trial."""


class StudyNotRunningError(Exception):
    """No trial can start, because the study is not running or the enrolment has ended."""


def get_or_expire_trial(enrolment: Enrolment) -> Trial | None:
    """Return the open trial of `enrolment`, if any. Close an expired one and return None."""
    trial = _find_open_trial(enrolment)
    if trial and trial.has_expired:
        close_from_draft(trial)
        return None
    return trial


@transaction.atomic(savepoint=False)
def advance_to_current_block(enrolment: Enrolment) -> Block | None:
    """Lock `enrolment`, complete its finished task blocks, and return the current block.

    Return None in free play, after the end and between waves; see `enrolment.status`.
    """
    enrolment.lock_and_refresh()
    if enrolment.study.purpose == Study.Purpose.PLAY:  # Free play has no blocks and never ends.
        return None
    while (block := advance_enrolment(enrolment)) and block.kind == Block.Kind.TASK:
        if get_or_expire_trial(enrolment) or selectors.select_next_item(enrolment, block):
            break
        finish_block(enrolment)
    return block


def complete_wave_if_finished(trial: Trial) -> None:
    """Complete the wave if `trial` was its last, so that payment needs no further request."""
    enrolment = trial.enrolment
    upcoming = list_enrolment_blocks(enrolment)[enrolment.blocks_done :]
    blocks = [block for block in upcoming if block.wave == enrolment.wave]
    is_last_block = [block.pk for block in blocks] == [trial.block_id]
    if is_last_block and not selectors.select_next_item(enrolment, blocks[0]):
        advance_to_current_block(enrolment)


@transaction.atomic
def complete_page_block(
    enrolment: Enrolment, block: Block, browser: str, form: QuestionnaireForm | None = None
) -> None:
    """Complete a text block, or a questionnaire by saving its valid `form`.

    Do nothing unless `block` is the current block, which makes a repeated call idempotent.
    """
    if advance_to_current_block(enrolment) != block:
        return
    if block.kind == Block.Kind.QUESTIONNAIRE and form:
        form.save(enrolment, browser)
    elif block.kind not in TEXT_BLOCK_KINDS:
        return
    finish_block(enrolment)


def start_trial(enrolment: Enrolment, browser: str, block_id: int | None = None) -> Trial | None:
    """Return the open trial, or create the next one and start its clock. None if none remains.

    Text blocks are skipped unless `block_id` restricts the trial to one block, as a task page does.
    Raise `StudyNotRunningError` or `QuestionnaireDueError` if the next trial cannot start yet.
    """
    with transaction.atomic():
        block = advance_to_current_block(enrolment)
        while block and block.kind in TEXT_BLOCK_KINDS:
            if block_id is not None or not selectors.can_continue_study(enrolment):
                break
            finish_block(enrolment)
            block = advance_to_current_block(enrolment)
        if enrolment.has_ended or (block and block_id not in (None, block.pk)):
            return None
        # No expiry check: closing a trial that has only just expired could leave the block empty.
        if (trial := _find_open_trial(enrolment)) or block is None:
            return trial
        if not selectors.can_continue_study(enrolment):
            raise StudyNotRunningError
        if block.kind == Block.Kind.TASK:
            if item := selectors.select_next_item(enrolment, block):
                fields = {"number": selectors.get_next_trial_number(enrolment), "browser": browser}
                return insert_row(build_trial(enrolment, block, item, timezone.now(), **fields))
            # The sweeper has just closed the block's last trial.
            return start_trial(enrolment, browser, block_id)
    if block.kind == Block.Kind.QUESTIONNAIRE:  # Outside the transaction, to commit the advance.
        raise QuestionnaireDueError
    return None


@transaction.atomic
def start_free_play(enrolment: Enrolment, browser: str, targets: Sequence[str], n: int) -> Trial:
    """Create an untimed bridge trial with a live meter, closing any open trial from its draft.

    Raise `StudyNotRunningError` if free play is closed or `enrolment` has ended.
    """
    enrolment.lock_and_refresh()
    if enrolment.has_ended or not selectors.can_continue_study(enrolment):
        raise StudyNotRunningError
    if trial := _find_open_trial(enrolment):
        close_from_draft(trial)
    return enrolment.trials.create(
        number=selectors.get_next_trial_number(enrolment),
        task=FREE_PLAY_TASK,
        item_key=compute_item_key(FREE_PLAY_TASK, targets, n),
        prompts=list(targets),
        n=n,
        feedback=Block.Feedback.LIVE,
        browser=browser,
    )


def build_trial(
    enrolment: Enrolment, block: Block, item: ItemCopy, started_at: datetime, **fields: Any
) -> Trial:
    """Return an unsaved trial with the content of `item`, the settings of `block`, and `fields`."""
    seconds = selectors.get_time_limit(enrolment, block)
    return Trial(
        enrolment=enrolment,
        block=block,
        task=get_pool(block)["task"],
        item_key=item["key"],
        prompts=item["prompts"],
        solutions=item["solutions"],
        n=item["n"],
        norm=next((norm for norm in item["norms"] if norm["seconds"] == seconds), None),
        seconds=seconds,
        feedback=block.feedback,
        practice=block.practice,
        started_at=started_at,
        deadline=started_at + timedelta(seconds=seconds) if seconds else None,
        **fields,
    )


def _find_open_trial(enrolment: Enrolment) -> Trial | None:
    for trial in _query_open_trials(enrolment.pk):
        trial.enrolment = enrolment
        correct_clock_regression(trial, timezone.now())
        return trial
    return None


@compile_select_once
def _query_open_trials(enrolment_id: int) -> QuerySet[Trial]:
    return Trial.objects.filter(enrolment=enrolment_id, is_open=True)
