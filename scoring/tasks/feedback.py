"""The feedback interface. It returns plain data; the templates supply the text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from scoring import metrics
from scoring.spaces import Space

if TYPE_CHECKING:
    from scoring.tasks.base import Answer, Result, Task, Values


type Context = dict[str, Any]  # Template variables.
type VerdictLevel = Literal["weak", "partial", "separate", "works"]  # From worst to best.


@dataclass(frozen=True)
class WordStatus:
    """The validation result of one word. A "spare" word is valid but does not affect the score."""

    word: str
    status: Literal["empty", "accepted", "spare", "refused"]
    reason: str = ""
    suggestion: str | None = None


@dataclass(frozen=True)
class Connection:
    """A word that reaches two or more targets."""

    word: str
    targets: Sequence[str]


@dataclass(frozen=True)
class Verdict:
    """Whether an answer reaches and connects its targets."""

    level: VerdictLevel
    reached: Sequence[str]
    unreached: Sequence[str]
    connections: Sequence[Connection]


@dataclass(frozen=True)
class MeterResult:
    """The live meter's state for a partial answer."""

    boxes: Sequence[WordStatus]
    values: Values
    unreached: Sequence[str] = ()  # Targets to which no accepted word is similar enough.
    verdict: Verdict | None = None


class Feedback:
    """The data for a task's dashboard and meter. The default is the headline scores only."""

    percentile_columns: tuple[str, ...] = ()  # Scores on which participants are compared.

    def __init__(self, task: Task) -> None:
        self.task = task

    def get_headline_scores(self, answer: Answer, result: Result, space: Space) -> Values:
        """Return the primary scores, omitting those that are meaningless for `answer`."""
        return {name: result.values.get(name) for name in self.task.headline}

    def explain_result(self, answer: Answer, result: Result, space: Space) -> Context:
        """Return the other variables of the task's dashboard template."""
        return {}

    def read_meter(self, answer: Answer, space: Space) -> MeterResult | None:
        """Validate and score a partial answer. Returns None if the task has no live meter."""
        return None


def compute_percentile(value: float, sample: Sequence[float] | metrics.Array) -> float:
    """Return the mid-rank percentile (0 to 100) of `value` in `sample`: ties count as half."""
    differences = value - np.asarray(sample, dtype=float)
    ties = np.abs(differences) <= metrics.TIE_TOLERANCE
    return float(100 * ((differences > metrics.TIE_TOLERANCE).mean() + ties.mean() / 2))


def compare_with_range(value: Any, usual_range: tuple[float, float] | None) -> Context:
    """Return `value` with its position against `usual_range`, as both are displayed."""
    if usual_range is None:
        return {"value": value}
    low, high = (round(bound, 2) for bound in usual_range)
    position = "below" if round(value, 2) < low else "above" if round(value, 2) > high else "within"
    return {"value": value, "low": low, "high": high, "width": high - low, "position": position}


def find_closest_pair(words: Sequence[str], space: Space) -> Context | None:
    """Return the two most similar words and their cosine distance; None for fewer than two."""
    if len(words) < 2:
        return None
    vectors = space.embed(words)
    similarity = metrics.similarities(vectors, vectors)
    similarity[np.tril_indices(len(words))] = -np.inf
    row, column = divmod(int(similarity.argmax()), len(words))
    return {"first": words[row], "second": words[column], "distance": float(1 - similarity.max())}
