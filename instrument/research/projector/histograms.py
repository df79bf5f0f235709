"""Score histograms of a class, in which no participant can be identified."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor
from statistics import fmean, median
from typing import Any, NamedTuple

from django.db.models import QuerySet

from instrument.studies.models import Block, Enrolment, Study
from instrument.studies.pools import get_pool
from instrument.trials.models import Score
from scoring.statistics.correlation import ROUNDING_TOLERANCE
from scoring.statistics.histograms import count_bins
from scoring.tasks import get_task
from scoring.tasks.base import Column, Values

MIN_PARTICIPANTS = 5
MAX_SCORES = 10_000
BIN_COUNT = 10

type Size = tuple[int, int | None]  # An item's prompt count (m) and requested word count (n).


class ScoreRow(NamedTuple):
    enrolment_id: int
    block_id: int
    item_key: str
    values: Values


@dataclass(frozen=True)
class Histogram:
    """The distribution of participants' mean `column` scores in one block, at one item size."""

    block: Block
    size: str  # Empty if all items of the block have the same size.
    column: Column
    low: int
    high: int
    counts: list[int]
    median: float

    @property
    def title(self) -> str:
        return self.column.name.replace("_", " ").capitalize()

    @property
    def participant_count(self) -> int:
        return sum(self.counts)

    @property
    def bars(self) -> list[dict[str, int]]:
        """The left edge, top and height of each bar, in percent of the chart."""
        heights = [ceil(100 * count / max(self.counts)) for count in self.counts]
        return [
            {"x": 100 * index // BIN_COUNT, "y": 100 - height, "height": height, "count": count}
            for index, (height, count) in enumerate(zip(heights, self.counts, strict=True))
        ]


def get_projectable_blocks(study: Study) -> list[Block]:
    """Return the blocks with immediate feedback, or none if `study` has several arms.

    Projected scores are feedback, so they must not show what the design withholds.
    """
    if study.arms.count() > 1:
        return []
    immediate = [Block.Feedback.AFTER_EACH, Block.Feedback.LIVE]
    return list(study.blocks.filter(feedback__in=immediate, practice=False, pool__isnull=False))


def read_latest_scores(
    study: Study, blocks: Sequence[Block], enrolments: QuerySet[Enrolment]
) -> tuple[list[ScoreRow], bool]:
    """Return at most `MAX_SCORES` scores of the latest participants, and whether there are more.

    A participant's scores are included or omitted together, so that no mean is partial.
    """
    scores = Score.objects.filter(
        scoring=study.scoring_id,
        response__counts=True,
        response__trial__block__in=blocks,
        response__trial__enrolment__in=enrolments,
    ).order_by("-response__trial__enrolment")
    lookups = [f"response__trial__{name}" for name in ("enrolment", "block", "item_key")]
    rows = [ScoreRow(*row) for row in scores.values_list(*lookups, "values")[: MAX_SCORES + 1]]
    if len(rows) <= MAX_SCORES:
        return rows, False
    return [row for row in rows if row.enrolment_id != rows[-1].enrolment_id], True


def build_histograms(blocks: Sequence[Block], rows: Sequence[ScoreRow]) -> list[Histogram]:
    """Return a histogram of participant means for each block, item size and headline score.

    Sizes are never pooled, and groups smaller than `MIN_PARTICIPANTS` are omitted.
    """
    sizes = {key: size for block in blocks for key, size in _get_item_sizes(block).items()}
    groups: dict[tuple[int, Size | None], dict[int, list[Any]]] = {}
    for enrolment_id, block_id, key, values in rows:
        group = groups.setdefault((block_id, sizes.get(key)), {})
        group.setdefault(enrolment_id, []).append(values)
    histograms = []
    for block in blocks:
        block_sizes = dict.fromkeys(_get_item_sizes(block).values())
        for size in block_sizes:
            for column in _get_headline_columns(block, size):
                samples = (
                    [score for values in answers if (score := values.get(column.name)) is not None]
                    for answers in groups.get((block.pk, size), {}).values()
                )
                means = [fmean(sample) for sample in samples if sample]
                if len(means) >= MIN_PARTICIPANTS:
                    label = "{}×{}".format(*size) if len(block_sizes) > 1 else ""
                    histograms.append(_build_histogram(block, label, column, means))
    return histograms


def _get_item_sizes(block: Block) -> dict[str, Size]:
    items = (item for form in get_pool(block)["forms"] for item in form)
    return {item["key"]: (len(item["prompts"]), item["n"]) for item in items}


def _get_headline_columns(block: Block, size: Size) -> list[Column]:
    task = get_task(get_pool(block)["task"])
    names = task.get_headline_columns(*size)
    return [column for column in task.columns if column.name in names] or [task.columns[0]]


def _build_histogram(block: Block, size: str, column: Column, means: list[float]) -> Histogram:
    """Bin `means` between integer limits, so that the axis reveals no exact score."""
    smallest, largest = min(means) + ROUNDING_TOLERANCE, max(means) - ROUNDING_TOLERANCE
    step = 10 if largest > 10 else 1
    high = step * max(ceil(largest / step), 1)
    low = min(step * floor(smallest / step), high - step)
    counts = count_bins(means, low, high, BIN_COUNT)
    return Histogram(block, size, column, low, high, counts, median(means))
