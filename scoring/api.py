"""The public functions that score bridge answers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from scoring.errors import InvalidResponse, ScoringError
from scoring.spaces import DEFAULT_SPACE, Space, load_space
from scoring.tasks.base import Answer, Result
from scoring.tasks.bridge.task import TASK as BRIDGE

type Words = Iterable[str]


@dataclass(frozen=True, slots=True)
class Scores:
    """The scores of one bridge answer; None if undefined. docs/measures.md defines each."""

    divergence: float
    target_divergence: float
    fit: float
    alignment: float
    simple_alignment: float | None
    parsimony: float
    recovery: float
    alignment_z: float | None
    coverage: float | None
    parsimony_ceiling: float
    linkage: float | None
    alignment_unmatched: float
    contributions: tuple[float | None, ...]  # One per association, in input order.
    space: str
    scorer: str = str(BRIDGE.version)


def score(
    targets: Words,
    associations: Words,
    *,
    space: Space | str = DEFAULT_SPACE,
    any_text: bool = False,
) -> Scores:
    """Score one answer, or raise `InvalidResponse`. `any_text` disables the dictionary check."""
    [outcome] = score_many([(targets, associations)], space=space, any_text=any_text)
    if isinstance(outcome, InvalidResponse):
        raise outcome
    return outcome


def score_many(
    answers: Iterable[tuple[Words, Words]],
    *,
    space: Space | str = DEFAULT_SPACE,
    any_text: bool = False,
) -> list[Scores | InvalidResponse]:
    """Score (targets, associations) pairs. The error of an invalid pair is returned, not raised."""
    if hasattr(answers, "columns"):  # Iterating over a DataFrame yields its column names.
        raise ScoringError(
            "score_many takes (targets, associations) pairs, not a DataFrame. "
            'Use scoring.score_table(frame, "bridge").'
        )
    if not isinstance(space, Space):
        space = load_space(space)
    rows = [_parse_answer(pair) for pair in answers]
    parsed_answers = [row for row in rows if isinstance(row, Answer)]
    results = iter(BRIDGE.validate_and_score_many(parsed_answers, space, any_text=any_text))
    outcomes = (next(results) if isinstance(row, Answer) else row for row in rows)
    return [_build_scores(row, space) if isinstance(row, Result) else row for row in outcomes]


def _parse_answer(pair: Any) -> Answer | InvalidResponse:
    try:
        # A bare string is passed on unchanged, for `Answer` to reject.
        targets, associations = (part if isinstance(part, str) else list(part) for part in pair)
        return Answer(targets, associations)
    except TypeError, ValueError:
        return InvalidResponse("Give the targets and the associations as two lists of strings.")


def _build_scores(result: Result, space: Space) -> Scores:
    values: dict[str, Any] = dict(result.values)
    values["contributions"] = tuple(word["contribution"] for word in result.words)
    return Scores(**values, space=space.identity)
