"""State transitions of a study: opening, pausing and closing."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from instrument.items.bundled import Data
from instrument.studies.designs import compute_digest, serialize_design
from instrument.studies.models import Block, Study
from instrument.studies.selectors import lock_study
from instrument.studies.services.scorings import get_active_solutions, get_or_create_scoring
from instrument.studies.validators import validate_design, validate_recruitment

State = Study.State


def open_study(study: Study, user: Any = None) -> None:
    """Open `study`, freezing its design the first time. Raises `ValidationError`."""
    study.refresh_from_db()
    validate_recruitment(study)
    if study.is_frozen:
        _set_state(study, State.OPEN, user)
        return
    design = serialize_design(study)
    pools = validate_design(study)
    scoring = get_or_create_scoring(study, study.space, get_active_solutions(study))
    with transaction.atomic():
        lock_study(study.pk)
        study.refresh_from_db()
        if study.is_frozen:  # A concurrent request has opened it.
            return
        if serialize_design(study) != design:
            raise ValidationError("The design changed while it was being checked. Open it again.")
        del design["consent"]  # The consent text may be revised while the study runs.
        for block_id, pool in pools.items():
            Block.objects.filter(pk=block_id).update(pool=pool)
        # A later scoring can change the accepted answers, so only the digest includes them.
        study.frozen_design = {key: design[key] for key in design if key != "accepted_answers"}
        content = {"design": _strip_mutable_fields(design), "pools": list(pools.values())}
        study.digest = compute_digest(content | {"space": scoring.space, "scorer": scoring.scorer})
        study.scoring = scoring
        study.opened_at = timezone.now()
        study.save(update_fields=["frozen_design", "digest", "scoring", "opened_at"])
        _set_state(study, State.OPEN, user)


def _strip_mutable_fields(design: Data) -> Data:
    """Return `design` without the fields that may change or that differ between sites.

    A design file then gives the same digest wherever and whenever it is opened. The digest covers
    the items through the pools.
    """
    blocks = [{**block, "item_set": None, "items": None} for block in design["blocks"]]
    return {**design, "title": None, "quota": None, "item_sets": None, "blocks": blocks}


def pause_study(study: Study, user: Any = None) -> None:
    """Pause `study`. Raises `ValidationError` unless it is open."""
    if study.state != State.OPEN:
        raise ValidationError("Only an open study can be paused.")
    _set_state(study, State.PAUSED, user)


def close_study(study: Study, user: Any = None) -> None:
    """Close `study`. Raises `ValidationError` if it is a draft."""
    if not study.is_frozen:
        raise ValidationError("A draft has not opened, so it cannot be closed.")
    _set_state(study, State.CLOSED, user)


@transaction.atomic
def _set_state(study: Study, state: str, user: Any) -> None:
    study.state = state
    if Study.objects.filter(pk=study.pk).exclude(state=state).update(state=state):
        study.audit_entries.create(user=user, action=f"Set the study to {state}.")
