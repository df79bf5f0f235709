"""The Remote Associates Test's declarations and marking."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from scoring import metrics
from scoring.assets import FIXTURES_DIRECTORY
from scoring.errors import InvalidResponse
from scoring.spaces import Space
from scoring.tasks.base import Answer, Column, Input, Result, Task, Values
from scoring.tasks.prompts import check_distinct, check_prompts, clean_words
from scoring.tasks.rat.feedback import RatFeedback
from scoring.tasks.rat.simulation import RatSimulator
from scoring.words import clean, lemmas

CUE_COUNT = 3
MAX_ANSWER_LENGTH = 1000  # In characters: a whole sentence is still marked, as incorrect.


class RemoteAssociates(Task):
    """Marks an answer against the solutions, and measures its similarity to the cues."""

    name = "rat"
    title = "Remote associates"
    seconds = 15
    n = 1
    inputs = (
        Input("prompts", ("cues",), prefix="cue", is_list=True),
        Input("words", ("response", "answer")),
        Input("solutions", ("solution", "solutions"), is_list=True, required=False),
    )
    columns = (
        Column("correct", "The cleaned answer is a listed solution.", bool),
        Column("near_miss", "Not correct, but a solution's inflection, or one typo from it.", bool),
        Column("simple_alignment", "Mean similarity of the answer to the cues."),
        Column("min_similarity", "Similarity of the answer to the farthest cue."),
        Column("max_similarity", "Similarity of the answer to the nearest cue."),
        Column("target_divergence", "Mean cosine distance between the cues."),
    )
    headline = ("correct", "simple_alignment")
    feedback = RatFeedback
    simulator = RatSimulator
    method = (
        "A remote associates answer was correct if it matched a listed solution, ignoring case "
        "and outer punctuation."
    )

    def check_item(self, item: Answer, space: Space | None = None) -> None:
        _check_cue_count(item.prompts)
        check_distinct(check_prompts(item.prompts, "cue", space), "cue")
        check_prompts(item.solutions or self.get_answer_key(item), "solution", None)
        if item.n not in (None, 1):
            raise InvalidResponse(f"A remote associates item takes one word, not {item.n}.")

    def get_answer_key(self, item: Answer) -> list[str]:
        return clean_words(item.solutions) or find_solutions(item.prompts)

    def score_many(
        self, answers: Sequence[Answer], space: Space, *, any_text: bool = False
    ) -> list[Result]:
        rows = space.prefetch_embeddings(
            answers, lambda row: [*row.prompts[:CUE_COUNT], *row.words[:1]]
        )
        return [self._score_row(answer, space) for answer in rows]

    def _score_row(self, answer: Answer, space: Space) -> Result:
        cues, word = clean_words(answer.prompts), clean(" ".join(answer.words))
        try:
            if cues or not clean_words(answer.solutions):  # A solution is enough for marking.
                _check_cue_count(cues)
            solutions = self.get_answer_key(answer)
        except InvalidResponse as error:
            return self.build_unscored_result(str(error))
        if len(word) > MAX_ANSWER_LENGTH:
            return self.build_unscored_result(
                f"The answer is longer than {MAX_ANSWER_LENGTH:,} characters."
            )
        values: Values = dict.fromkeys(column.name for column in self.columns)
        values["correct"] = word in solutions
        values["near_miss"] = word not in solutions and _is_near_miss(word, solutions)
        if not cues:
            return Result(values)
        # Marking needs no vectors, so a missing vector only leaves the similarities as None.
        with suppress(InvalidResponse):
            vectors = space.embed(check_prompts(cues, "cue", space))
            values["target_divergence"] = float(metrics.divergence(vectors))
            if space.has(word):
                similarity = metrics.similarities(vectors, space.embed([word]))
                values["simple_alignment"] = float(metrics.simple_alignment(similarity))
                values["min_similarity"] = float(similarity.min())
                values["max_similarity"] = float(similarity.max())
        return Result(values)


def find_solutions(cues: Sequence[str]) -> list[str]:
    """Return the solutions of the bundled item with `cues` in any order.

    Raises `InvalidResponse` if there is no such item.
    """
    if (solutions := _load_bundled_solutions().get(frozenset(clean_words(cues)))) is None:
        raise InvalidResponse("These cues are not in the bundled norms, so give their solution.")
    return solutions


@cache
def _load_bundled_solutions() -> dict[frozenset[str], list[str]]:
    items = json.loads((FIXTURES_DIRECTORY / "item_sets/compound-rat.json").read_bytes())["items"]
    return {frozenset(clean_words(row["prompts"])): clean_words(row["solutions"]) for row in items}


def _check_cue_count(cues: Sequence[str]) -> None:
    if len(cues) != CUE_COUNT:
        raise InvalidResponse(f"A remote associates item has {CUE_COUNT} cues, not {len(cues):,}.")


def _is_near_miss(word: str, solutions: Sequence[str]) -> bool:
    """Return whether `word` shares a lemma with a solution, or is one edit or swap from one."""
    from rapidfuzz.distance import OSA

    is_typo = any(OSA.distance(word, solution) == 1 for solution in solutions)
    return bool(word) and (is_typo or any(lemmas(word) & lemmas(other) for other in solutions))


TASK = RemoteAssociates()
