"""Alternative Uses, rated by a model that `bisociate train` created."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from scoring.errors import ScoringError
from scoring.metrics import Array
from scoring.originality import validity
from scoring.originality.custom.features import NO_LANGUAGE
from scoring.originality.custom.model import load_model
from scoring.originality.idea import Idea
from scoring.originality.normalisation import get_object_key
from scoring.spaces import Space
from scoring.tasks.aut.base import AlternativeUses
from scoring.tasks.base import Answer, Column, Input, Result

UNTRAINED = "The model has no ratings for this object."
UNTRANSLATED = "The model needs this idea's English translation."
NO_VECTOR = "None of these words has a vector in the model's space."
RATED_INVALID = "The predicted rating is nearer to 0, which means invalid, than to 1."


class TrainedUses(AlternativeUses):
    """Rates ideas with the model saved in `model_directory`. It is not in the registry."""

    columns = (*AlternativeUses.columns, Column("model", "The trained model's digest.", str))
    inconclusive_problems = (*AlternativeUses.inconclusive_problems, UNTRAINED, UNTRANSLATED)

    def __init__(self, model_directory: Path | str) -> None:
        self.model = load_model(Path(model_directory))
        self.config = self.model.config
        self.space_name = self.config.space_name
        if self.config.translations:
            # The task has no answer key, so `Answer.solutions` carries the translations.
            self.inputs = (*self.inputs, Input("solutions", (self.config.translations,)))

    def score_many(
        self, answers: Sequence[Answer], space: Space, *, any_text: bool = False
    ) -> list[Result]:
        if space.identity != self.config.space.identity:
            raise ScoringError(f"This model scores only in its own space, {self.space_name}.")
        results = super().score_many(answers, space)
        for result in results:
            result.values["model"] = None if result.problem else self.model.digest
        return results

    def rate_ideas(self, ideas: Sequence[Idea]) -> list[float | str]:
        ratings: list[float | str] = [self._find_problem(idea) for idea in ideas]
        rows_by_object = defaultdict(list)
        for row, idea in enumerate(ideas):
            if not ratings[row]:
                rows_by_object[get_object_key(idea.object)].append(row)
        for name, rows in rows_by_object.items():
            texts = [self.config.clean_text(ideas[row].text) for row in rows]
            english = [ideas[row].english for row in rows] if self.config.translations else texts
            vectors = self.config.embed(texts)
            scores = self.model.objects[name].predict(self.config, texts, vectors, english)
            for row, vector, score in zip(rows, vectors, scores, strict=True):
                rating = RATED_INVALID if score < 0.5 else float(score.clip(1, 5))
                ratings[row] = rating if vector.any() else NO_VECTOR
        return ratings

    def _find_problem(self, idea: Idea) -> str:
        """Return why `idea` cannot be rated, or "" if it can."""
        if problem := validity.find_format_problem(idea.object, idea.text):
            return problem
        if not self.is_known_object(idea.object):
            return UNTRAINED
        if self.config.translations and not idea.english.strip():
            return UNTRANSLATED
        if self.config.language == "en":
            return validity.find_english_problem(idea.object, idea.text)
        if not (words := self.extract_content_words(idea)):
            return validity.NO_USE
        if self.config.language == NO_LANGUAGE:
            return ""
        return validity.find_gibberish_problem(words, self.config.language)

    def is_known_object(self, object_name: str) -> bool:
        return get_object_key(object_name) in self.model.objects

    def extract_content_words(self, idea: Idea) -> list[str]:
        return self.config.extract_content_words(idea.text)

    def build_idea_key(self, idea: Idea) -> str:
        return " ".join(sorted(self.config.clean_text(idea.text).split()))

    def embed_keys(self, keys: Sequence[str]) -> Array:
        return self.config.embed(keys)
