"""The English model: validity rules, then an ensemble of a network and kernel ridge."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit

from scoring.errors import ScoringError
from scoring.originality import normalisation
from scoring.originality.arrays import restore_record
from scoring.originality.english.kernel_ridge import UNKNOWN_OBJECT, KernelRidge, extract_features
from scoring.originality.english.network import Network, format_input
from scoring.originality.idea import Idea
from scoring.originality.trees import TreeEnsemble
from scoring.originality.validity import INCOHERENT_TEXT, find_english_problem

WEIGHTS_DIRECTORY = Path(__file__).resolve().parent / "weights"

NETWORK_WEIGHT = 0.5
NETWORK_WEIGHT_NEW_OBJECT = 0.7  # Kernel ridge has no training ideas for the object.
NONSENSE_LOG_ODDS = 5.0  # High, because nonsense is far rarer in answers than in training.
GRAMMAR_LOG_ODDS = 6.0  # The evidence from function words, which the network never sees.


class EnglishModel:
    """The model in `directory`. Raise `ScoringError` if its files cannot be read."""

    def __init__(self, directory: Path) -> None:
        try:
            network_arrays = dict(np.load(directory / "network.npz", allow_pickle=False))
            ridge_arrays = dict(np.load(directory / "memory.npz", allow_pickle=False))
        except OSError as error:
            raise ScoringError(f"The originality model in {directory} cannot be read.") from error
        tokenizer = network_arrays.pop("tokenizer").tobytes().decode()
        self._network = Network(network_arrays, tokenizer)
        self._kernel_ridge = restore_record("memory", KernelRidge, ridge_arrays)
        self._trees = restore_record("trees", TreeEnsemble, ridge_arrays)
        self._names: list[str] = ridge_arrays["object_names"].tolist()
        self._indices = {
            normalisation.get_object_key(name): i for i, name in enumerate(self._names)
        }

    def is_known_object(self, object_name: str) -> bool:
        """Return whether the model was trained on `object_name`."""
        return self._find_object(object_name) != UNKNOWN_OBJECT

    def rate_ideas(self, ideas: Sequence[Idea]) -> list[float | str]:
        """Return each idea's originality, or the reason why it has none."""
        problems = [find_english_problem(idea.object, idea.text) for idea in ideas]
        pairs = [self._normalise_idea(idea) for idea in ideas]
        valid = list(dict.fromkeys(pair for index, pair in enumerate(pairs) if not problems[index]))
        predicted = dict(zip(valid, self._predict_pairs(valid), strict=True)) if valid else {}
        return [
            problem or _penalise_nonsense(idea, *predicted[pair])
            for idea, pair, problem in zip(ideas, pairs, problems, strict=True)
        ]

    def _find_object(self, name: str) -> int:
        return self._indices.get(normalisation.get_object_key(name), UNKNOWN_OBJECT)

    def _normalise_idea(self, idea: Idea) -> tuple[str, str]:
        """Return the object's name, as in training if it is known, and the idea's content text."""
        index = self._find_object(idea.object)
        words = normalisation.tokenize_object_name(idea.object)
        name = " ".join(words) if index == UNKNOWN_OBJECT else self._names[index]
        return name, normalisation.extract_content_text(idea.text, idea.object)

    def _predict_pairs(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, float]]:
        """Return the rating and the log odds of nonsense for each (object name, content text)."""
        names, texts = [name for name, _ in pairs], [text for _, text in pairs]
        network_ratings, log_odds = self._network.predict([format_input(*pair) for pair in pairs])
        indices = [self._find_object(name) for name in names]
        ideas = extract_features(indices, names, texts)
        matrix = self._kernel_ridge.build_tree_features(ideas, texts)
        is_new = ideas.objects == UNKNOWN_OBJECT
        ridge_ratings = np.where(is_new, matrix[:, 0], self._trees.predict(matrix))
        weight = np.where(is_new, NETWORK_WEIGHT_NEW_OBJECT, NETWORK_WEIGHT)
        ratings = (weight * network_ratings + (1 - weight) * ridge_ratings).clip(1, 5)
        return list(zip(ratings, log_odds, strict=True))


def _penalise_nonsense(idea: Idea, rating: float, log_odds: float) -> float | str:
    """Return `INCOHERENT_TEXT` above the nonsense threshold, else `rating` shrunk towards 1."""
    grammar_evidence = GRAMMAR_LOG_ODDS * normalisation.measure_linked_gaps(idea.text, idea.object)
    excess = log_odds - grammar_evidence - NONSENSE_LOG_ODDS
    # Nonsense is predicted as original, so odds below the threshold still reduce the rating.
    return INCOHERENT_TEXT if excess > 0 else float(rating - (rating - 1) * expit(excess))


@cache
def load_default_model() -> EnglishModel:
    """Return the packaged model, loaded once per process."""
    return EnglishModel(WEIGHTS_DIRECTORY)
