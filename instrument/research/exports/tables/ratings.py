"""The ratings table, and the rating columns of the responses and words tables."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from django.db.models import Avg, Count, Q

from instrument.rating.models import Occurrence, Rating
from instrument.rating.rubrics import INVALID_RATING
from instrument.research.exports.schema import ExportTable, Field, Record, Selection, read_records
from scoring.tasks.base import Column

_KEY_DOC = "The id of a distinct answer put to raters. It joins the ratings to words and responses."
RATING_COLUMNS = [
    Column("rated_answer", _KEY_DOC, str),
    Column("rating_mean", "The mean of its blind ratings from 1 to 5, leaving out 0 (invalid)."),
    Column("rating_count", "How many raters rated it, counting those who gave 0.", int),
    Column("rating_invalid", "How many raters gave it 0.", int),
]
UNRATED = dict.fromkeys(column.name for column in RATING_COLUMNS)


def read_rating_means(responses: Iterable[Record]) -> dict[tuple[int, int], Record]:
    """Return the values of `RATING_COLUMNS` for `responses`, by response id and position."""
    response_ids = [record["pk"] for record in responses]
    occurrences = Occurrence.objects.filter(response__in=response_ids, answer__isnull=False)
    rows = occurrences.values_list("response", "position", "answer__key").annotate(
        mean=Avg("answer__ratings__value", filter=Q(answer__ratings__value__gt=INVALID_RATING)),
        count=Count("answer__ratings"),
        invalid=Count("answer__ratings", filter=Q(answer__ratings__value=INVALID_RATING)),
    )
    return {row[:2]: dict(zip(UNRATED, row[2:], strict=True)) for row in rows}


def _iter_ratings(selection: Selection) -> Iterator[Record]:
    occurrences = Occurrence.objects.filter(response__in=selection.get_responses())
    ratings = Rating.objects.filter(answer__in=occurrences.values("answer"))
    return read_records(ratings.order_by("answer__key", "seat__number"), RATINGS.columns)


RATINGS = ExportTable(
    "ratings",
    "One row for each blind rating of a distinct answer, however many people gave that answer.",
    [
        Field("rated_answer", _KEY_DOC, str, "answer__key"),
        Field("task", "The task's short name.", str, "answer__panel__task"),
        Field(
            "rated_prompts", "The object or targets, as raters saw them.", str, "answer__prompts"
        ),
        Field("rated_text", "The answer, as raters saw it.", str, "answer__text"),
        Field("rater", "The rater's number on this task's panel.", int, "seat__number"),
        Field("rating", "From 1 (least original or creative) to 5; 0 is invalid.", int, "value"),
        Field("rated_at", "When it was rated.", datetime),
    ],
    _iter_ratings,
)
