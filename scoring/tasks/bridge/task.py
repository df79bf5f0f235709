"""The bridge task's declarations and batch scoring."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched

from scoring.errors import InvalidResponse, Refusal
from scoring.spaces import Space
from scoring.tasks.base import Answer, Column, Input, Result, Rubric, Task, Value
from scoring.tasks.bridge import rules
from scoring.tasks.bridge.feedback import BridgeFeedback
from scoring.tasks.bridge.measures import compute_measures
from scoring.tasks.bridge.simulation import BridgeSimulator

WORDS_PER_BATCH = 512  # Bounds memory use.


class Bridge(Task):
    """Scores associations for divergence, alignment with the targets, and parsimony."""

    name = "bridge"
    title = "Bridge"
    version = 2
    seconds = None
    n = None
    inputs = (
        Input("prompts", ("targets", "target"), prefix="target", is_list=True),
        Input("words", ("associations", "association"), prefix="association", is_list=True),
    )
    columns = (
        Column("divergence", "Mean cosine distance between the associations; 0 for one word."),
        Column("target_divergence", "Mean cosine distance between the targets; 0 for one word."),
        Column("fit", "Mean similarity in the best one-to-one matching of words to targets."),
        Column("alignment", "Share of 100 matched foil sets with a worse fit; 0.5 is chance."),
        Column("simple_alignment", "Mean similarity to the targets; only for one association."),
        Column("parsimony", "Mean contribution of an association, over the largest contribution."),
        Column("recovery", "Mean reciprocal rank of the targets among the reference vocabulary."),
        Column("alignment_z", "Fit as a z score among the matched foil sets."),
        Column("coverage", "The worst-served target's best similarity, as a z score likewise."),
        Column("parsimony_ceiling", "The most that parsimony can be at this size: min(m, n) / n."),
        Column("linkage", "Mean z score of each word's second-best target; empty for one target."),
        Column("alignment_unmatched", "Alignment against foils from the whole vocabulary."),
    )
    headline = ("divergence", "alignment", "parsimony")
    word_columns = (
        Column("contribution", "Similarity to the targets lost without this word; empty if alone."),
    )
    feedback = BridgeFeedback
    simulator = BridgeSimulator
    rubric = Rubric(
        "Bridge answers",
        is_per_word=False,
        prompt_label="Words that connect",
        question="How creative is this way of connecting them: both fitting and unexpected?",
        scale=(
            *("Invalid: not an attempt", "Not creative", "Slightly creative"),
            *("Fairly creative", "Very creative", "Highly creative"),
        ),
    )
    has_meter = True
    method = (
        "Bridge answers were scored for divergence, alignment and parsimony, as defined by Patel "
        "(n.d.), except that each target's 100 foils were matched to it in frequency and in "
        "similarity to everyday nouns; alignment_unmatched uses foils from the whole vocabulary. "
        "Linkage is the z score of each word's second-best target among its foils, averaged."
    )
    reference = (
        "Patel, V. N. (n.d.). Measuring constructive creativity in AI-augmented work: "
        "A scale-invariant embedding framework."
    )

    def get_headline_columns(self, m: int, n: int | None) -> tuple[str, ...]:
        is_variable = {"divergence": n != 1, "alignment": True, "parsimony": 1 not in (m, n)}
        return tuple(name for name in self.headline if is_variable[name])

    def check_item(self, item: Answer, space: Space | None = None) -> None:
        rules.check_item(item, space)

    def find_refusals(self, answer: Answer, space: Space) -> list[Refusal]:
        return rules.find_refusals(answer, space)

    def score_many(
        self, answers: Sequence[Answer], space: Space, *, any_text: bool = False
    ) -> list[Result]:
        outcomes = self.validate_and_score_many(answers, space, any_text=any_text)
        return [self._build_result(outcome) for outcome in outcomes]

    def score_headline(self, answer: Answer, space: Space) -> Result:
        [outcome] = self.validate_and_score_many([answer], space, headline_only=True)
        return self._build_result(outcome)

    def _build_result(self, outcome: Result | InvalidResponse) -> Result:
        return (
            self.build_unscored_result(str(outcome))
            if isinstance(outcome, InvalidResponse)
            else outcome
        )

    def validate_and_score_many(
        self,
        answers: Sequence[Answer],
        space: Space,
        *,
        any_text: bool = False,
        headline_only: bool = False,
    ) -> list[Result | InvalidResponse]:
        """Return each answer's result, or its validation error with the refusals.

        With `headline_only`, `recovery` and `alignment_unmatched` are skipped and reported as None.
        """
        outcomes: dict[int, Result | InvalidResponse] = {}
        by_size: dict[tuple[int, int], dict[int, rules.CleanAnswer]] = defaultdict(dict)
        for row, answer in enumerate(answers):
            try:
                targets, words = rules.validate_answer(answer, space, any_text)
                by_size[len(targets), len(words) - words.count("")][row] = targets, words
            except InvalidResponse as error:
                outcomes[row] = error.with_traceback(None)
        for (m, n), group in by_size.items():
            batch_size = max(1, WORDS_PER_BATCH // max(n, m * n // 10))
            for rows in batched(group, batch_size, strict=False):
                batch = [group[row] for row in rows]
                measures = compute_measures(
                    [targets for targets, _ in batch],
                    [[word for word in words if word] for _, words in batch],
                    space,
                    headline_only=headline_only,
                )
                outcomes.update(zip(rows, self._unpack_results(batch, measures), strict=True))
        return [outcomes[row] for row in range(len(answers))]

    def _unpack_results(self, batch: list[rules.CleanAnswer], measures: dict) -> Iterator[Result]:
        lists: dict[str, list] = {column.name: [math.nan] * len(batch) for column in self.columns}
        lists |= {name: array.tolist() for name, array in measures.items()}
        for row, (_, words) in enumerate(batch):
            values = {column.name: _replace_nan(lists[column.name][row]) for column in self.columns}
            contributions = map(_replace_nan, lists["contribution"][row])
            aligned = (next(contributions) if word else None for word in words)
            yield Result(values, words=[{"contribution": value} for value in aligned])


def _replace_nan(value: float) -> Value:
    return None if math.isnan(value) else value


TASK = Bridge()
