"""An enrolment's progress through blocks, arms and waves. Callers must lock the enrolment."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from instrument.infrastructure.database import compile_select_once
from instrument.studies.models import Block, Enrolment, Payment
from instrument.studies.randomisation import (
    allocate_sequence_index,
    choose_from_permuted_blocks,
    lock_counter,
)
from instrument.studies.services.payments import record_payment

Status = Enrolment.Status


def list_enrolment_blocks(enrolment: Enrolment) -> list[Block]:
    """Return the blocks of `enrolment` except debriefings; before randomisation, of all arms."""
    blocks = _list_study_blocks(enrolment.study_id)
    for block in blocks:
        block.study = enrolment.study
    arm_id = enrolment.arm_id
    return [block for block in blocks if arm_id is None or block.arm_id in (None, arm_id)]


@compile_select_once
def _list_study_blocks(study_id: int) -> QuerySet[Block]:
    return Block.objects.filter(study=study_id).exclude(kind=Block.Kind.DEBRIEFING)


def list_debriefing_blocks(enrolment: Enrolment) -> list[Block]:
    """Return the debriefing blocks for all arms and for the arm of `enrolment`."""
    blocks = enrolment.study.blocks.filter(kind=Block.Kind.DEBRIEFING)
    return [block for block in blocks if block.arm_id in (None, enrolment.arm_id)]


def advance_enrolment(enrolment: Enrolment) -> Block | None:
    """Apply any due transition to `enrolment`, save it, and return its current block.

    This may start a wave that needs no link of its own, assign an arm, or complete the wave and
    record its payment. The result is None between waves and after the enrolment has ended.
    """
    if enrolment.has_ended:
        return None
    if enrolment.status == Status.WAITING:
        if _needs_wave_link(enrolment) or not enrolment.is_wave_due:
            return None
        _update_enrolment(enrolment, status=Status.ACTIVE)
    block = _get_next_block(enrolment)
    if block and block.arm_id and enrolment.arm_id is None:
        _assign_arm(enrolment)
        block = _get_next_block(enrolment)
    if block is None:
        _finish_wave(enrolment)
    elif enrolment.last_block != block.name:
        _update_enrolment(enrolment, last_block=block.name)
    return block


def _needs_wave_link(enrolment: Enrolment) -> bool:
    """Return whether the participant came from a platform, which pays for each wave separately."""
    is_recruited = enrolment.is_real or bool(enrolment.participant.recruitment_id)
    return is_recruited and enrolment.study.has_recruitment_ids


def start_linked_wave(enrolment: Enrolment, link_wave: int) -> None:
    """Start the wave `link_wave` if `enrolment` is waiting for it and it is due. Takes the lock."""

    def can_start() -> bool:
        is_waiting = (enrolment.status, enrolment.wave) == (Status.WAITING, link_wave)
        return is_waiting and enrolment.is_wave_due

    if can_start():
        with transaction.atomic():
            enrolment.lock_and_refresh()
            if can_start():
                _update_enrolment(enrolment, status=Status.ACTIVE)


def finish_block(enrolment: Enrolment) -> None:
    """Count the current block of `enrolment` as completed."""
    _update_enrolment(enrolment, blocks_done=enrolment.blocks_done + 1)


def _get_next_block(enrolment: Enrolment) -> Block | None:
    remaining = list_enrolment_blocks(enrolment)[enrolment.blocks_done :]
    return remaining[0] if remaining and remaining[0].wave == enrolment.wave else None


def _assign_arm(enrolment: Enrolment) -> None:
    study, counter_name = enrolment.study, f"arms:{enrolment.participant.kind}"
    index = allocate_sequence_index(lock_counter(study, counter_name))
    arm = choose_from_permuted_blocks(list(study.arms.all()), index, f"{study.seed}:{counter_name}")
    _update_enrolment(enrolment, arm=arm, randomised_at=timezone.now())


def _finish_wave(enrolment: Enrolment) -> None:
    now = timezone.now()
    enrolment.completions.get_or_create(wave=enrolment.wave)
    record_payment(enrolment, Payment.Outcome.COMPLETED)
    if wave := enrolment.study.waves.filter(number=enrolment.wave + 1).first():
        opens_at = now + timedelta(days=wave.days_after)
        _update_enrolment(
            enrolment, status=Status.WAITING, wave=wave.number, wave_opens_at=opens_at
        )
    else:
        _update_enrolment(enrolment, status=Status.COMPLETED, ended_at=now)


def _update_enrolment(enrolment: Enrolment, **changes: object) -> None:
    for field, value in changes.items():
        setattr(enrolment, field, value)
    enrolment.save(update_fields=list(changes))
