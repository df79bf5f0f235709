"""One rater's ratings: selecting the next answer, saving and deleting."""

import hashlib
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet

from instrument.rating.models import DistinctAnswer, Panel, Rating
from instrument.rating.services.collection import LOT_MODULUS
from instrument.studies.selectors import lock_study


def filter_user_ratings(panel: Panel, user: Any) -> QuerySet[Rating]:
    return Rating.objects.filter(seat__in=panel.seats.filter(user=user))


def filter_unrated_answers(panel: Panel, user: Any) -> QuerySet[DistinctAnswer]:
    """Return the answers that `user` has not rated, in a stable random order for that user."""
    seed = hashlib.sha256(f"{panel.pk}:{user.pk}".encode()).digest()
    factor, shift = (
        int.from_bytes(part) % (LOT_MODULUS - 1) + 1 for part in (seed[:16], seed[16:])
    )
    rated = filter_user_ratings(panel, user).filter(answer=OuterRef("pk"))
    answers = panel.answers.filter_counted().filter(~Exists(rated))
    return answers.order_by((F("lot") * factor + shift) % LOT_MODULUS)


@transaction.atomic
def save_rating(panel: Panel, user: Any, key: str, value: int) -> None:
    """Set `user`'s rating of the answer `key` to `value`, unless it was erased. Idempotent."""
    lock_study(panel.study_id)
    if answer := panel.answers.filter(key=key).first():
        seat = panel.seats.filter(user=user).first() or panel.seats.create(
            user=user, number=panel.seats.count() + 1
        )
        seat.ratings.filter(answer=answer).exclude(value=value).delete()
        seat.ratings.get_or_create(answer=answer, value=value)


def delete_rating(panel: Panel, user: Any, key: str) -> None:
    filter_user_ratings(panel, user).filter(answer__key=key).delete()
