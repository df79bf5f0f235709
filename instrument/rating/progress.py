"""A panel's progress and inter-rater agreement."""

from typing import Any

import numpy as np

from instrument.rating.models import Panel, Rating
from instrument.rating.rubrics import INVALID_RATING
from scoring.statistics.agreement import compute_agreement


def build_progress_report(panel: Panel) -> dict[str, Any]:
    """Return the template context with each rater's counts and the raters' agreement."""
    seats = list(panel.seats.select_related("user"))
    counted_answers = panel.answers.filter_counted()
    ratings = Rating.objects.filter(seat__in=seats, answer__in=counted_answers)
    records = list(ratings.values_list("answer", "seat__number", "value"))
    answers, numbers, values = np.array(records, dtype=int).reshape(-1, 3).T
    answer_ids, rows = np.unique(answers, return_inverse=True)
    table = np.full((len(answer_ids), len(seats)), np.nan)
    table[rows, numbers - 1] = values
    invalid = table == INVALID_RATING
    raters: list[dict[str, Any]] = [
        {"seat": seat, "user": seat.user, "rated": int(rated_count), "invalid": int(invalid_count)}
        for seat, rated_count, invalid_count in zip(
            seats, np.isfinite(table).sum(axis=0), invalid.sum(axis=0), strict=True
        )
    ]
    idle_raters = panel.raters.exclude(pk__in=[seat.user_id for seat in seats if seat.user_id])
    raters += [{"seat": "", "user": user, "rated": 0, "invalid": 0} for user in idle_raters]
    # Invalid is a category, not a point below 1. Including it would inflate the agreement.
    rater_agreement = compute_agreement(np.where(invalid, np.nan, table))
    return {
        "answers": counted_answers.count(),
        "raters": raters,
        "agreement": rater_agreement,
        "pairs": [(seats[pair.first], seats[pair.second], pair) for pair in rater_agreement.pairs],
    }
