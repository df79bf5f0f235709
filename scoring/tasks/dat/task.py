"""The DAT's declarations and scoring."""

from collections.abc import Sequence
from statistics import fmean

from scoring import metrics
from scoring.errors import InvalidResponse
from scoring.spaces import Space
from scoring.tasks.base import Answer, Column, Input, Result, Task, Values
from scoring.tasks.dat.feedback import DatFeedback
from scoring.tasks.dat.rules import (
    COUNTED_WORDS,
    MAX_WORDS,
    REQUESTED_WORDS,
    is_official_scoring,
    partition_valid_words,
)
from scoring.tasks.dat.simulation import DatSimulator
from scoring.tasks.prompts import clean_words
from scoring.words import get_zipf_frequency


class DivergentAssociation(Task):
    """Scores the mean distance between the first seven valid words."""

    name = "dat"
    title = "Divergent association"
    version = 2
    seconds = 240
    n = REQUESTED_WORDS
    inputs = (Input("words", ("words",), prefix="word", is_list=True),)
    columns = (
        Column("divergence", "Mean cosine distance between the first seven valid, distinct words."),
        Column("dat", "The official score, 100 × divergence; only in the glove-840b space."),
        Column("valid_words", "How many of the words are valid and distinct.", int),
        Column("word_frequency", "Mean Zipf frequency of the counted words: 3 is once a million."),
    )
    headline = ("divergence",)
    word_columns = (
        Column("counted", "The word is one of the first seven that are valid and distinct.", bool),
        Column("skipped", "Why the word is not counted.", str),
    )
    feedback = DatFeedback
    simulator = DatSimulator
    has_meter = True
    is_repeatable = True
    method = (
        "The Divergent Association Task (Olson et al., 2021) was scored as the mean cosine "
        "distance between the first seven valid words."
    )
    reference = (
        "Olson, J. A., Nahas, J., Chmoulevitch, D., Cropper, S. J., & Webb, M. E. (2021). "
        "Naming unrelated words predicts creativity. PNAS, 118(25)."
    )

    def check_item(self, item: Answer, space: Space | None = None) -> None:
        if clean_words(item.prompts):
            raise InvalidResponse("The divergent association task shows no words.")
        if item.n is not None and not COUNTED_WORDS <= item.n <= MAX_WORDS:
            raise InvalidResponse(f"Ask for {COUNTED_WORDS} to {MAX_WORDS} words, not {item.n}.")

    def score_many(
        self, answers: Sequence[Answer], space: Space, *, any_text: bool = False
    ) -> list[Result]:
        def get_valid_words(answer: Answer) -> list[str]:
            return partition_valid_words(answer.words, space, any_text)[0]

        rows = space.prefetch_embeddings(answers, get_valid_words)
        return [self._score_row(row, space, any_text) for row in rows]

    def _score_row(self, answer: Answer, space: Space, any_text: bool) -> Result:
        if len(answer.words) > MAX_WORDS:
            return self.build_unscored_result(
                f"This has {len(answer.words):,} words; the most is {MAX_WORDS}."
            )
        words, reasons = partition_valid_words(answer.words, space, any_text)
        word_values: list[Values] = [{"counted": not text, "skipped": text} for text in reasons]
        values: Values = dict.fromkeys(column.name for column in self.columns)
        values["valid_words"] = len(words)
        if len(words) < COUNTED_WORDS:
            requirement = f"A score needs {COUNTED_WORDS} valid, different words"
            return Result(values, f"{requirement}, and this has {len(words)}.", word_values)
        counted_words = words[:COUNTED_WORDS]
        divergence = values["divergence"] = float(metrics.divergence(space.embed(counted_words)))
        values["dat"] = 100 * divergence if is_official_scoring(space, any_text) else None
        values["word_frequency"] = fmean(map(get_zipf_frequency, counted_words))
        return Result(values, words=word_values)


TASK = DivergentAssociation()
