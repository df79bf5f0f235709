"""A panel's ratings in the shape that `bisociate train` reads."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from django.db.models import Count, Q, QuerySet

from instrument.rating.models import DistinctAnswer, Panel, Rating
from scoring.tables import iter_csv_lines


def generate_training_csv(panel: Panel) -> Iterator[str]:
    """Return CSV lines, one for each occurrence of an answer, since frequency is a feature."""
    seats = list(panel.seats.all())
    header = ["object", "response", *map(str, seats)]
    return iter_csv_lines(
        header, _generate_rows(panel.answers.all(), [seat.pk for seat in seats]), bom=True
    )


def _generate_rows(answers: QuerySet[DistinctAnswer], seats: list[int]) -> Iterator[list[object]]:
    counted = Count("occurrences", filter=Q(occurrences__response__counts=True))
    occurrence_counts = dict(answers.annotate(times=counted).values_list("pk", "times"))
    ratings = Rating.objects.filter(answer__in=answers).order_by("answer__key")
    rows = ratings.values_list("answer", "answer__prompts", "answer__text", "seat", "value")
    for (answer, prompts, text), group in groupby(rows.iterator(), itemgetter(0, 1, 2)):
        by_seat = {seat: value for *_, seat, value in group}
        for _ in range(occurrence_counts.get(answer, 0)):
            yield [prompts, text, *map(by_seat.get, seats)]
