"""Compute the features of responses: the paper's, plus word frequencies in the language."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scoring.errors import ScoringError
from scoring.metrics import Array
from scoring.originality import normalisation, spelling
from scoring.originality.custom.wordnet import WordNet
from scoring.spaces import Space, load_space

NO_LANGUAGE = "none"
EXTRA_NAMES = [
    "frequency",
    "1 / frequency",
    "rarest word's Zipf",
    "mean word Zipf",
    "path similarity",
    "Wu-Palmer similarity",
]
ROWS_PER_BATCH = 500  # Rows of the similarity matrix in memory at once.


@dataclass(frozen=True)
class Features:
    """The features of responses, one row each. The field names are .npz keys."""

    texts: NDArray[np.str_]  # Cleaned.
    vectors: Array
    extras: Array  # The columns of `EXTRA_NAMES`. The last two require WordNet.

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, rows: Any) -> Features:
        return Features(self.texts[rows], self.vectors[rows], self.extras[rows])

    @property
    def matrix(self) -> Array:
        return np.hstack([self.vectors, self.extras])

    @property
    def names(self) -> list[str]:
        dimensions = [f"dimension {i + 1}" for i in range(self.vectors.shape[1])]
        return dimensions + EXTRA_NAMES[: self.extras.shape[1]]


@dataclass(frozen=True)
class FeatureConfig:
    """The settings for computing features. A saved model stores them, so scoring repeats them.

    The field names are keys of model.json.
    """

    language: str
    space_name: str
    merge_distance: float = 0.2
    wordnet_folder: str = ""
    translations: str = ""  # The column of English translations, if WordNet needs one.

    def validate(self) -> None:
        """Raise `ScoringError` if a setting is out of range or conflicts with another."""
        import wordfreq

        languages = sorted(wordfreq.available_languages())
        if self.language not in (*languages, NO_LANGUAGE):
            raise ScoringError(
                f"There is no word list for the language '{self.language}'. Choose one of "
                f"{', '.join(languages)}; or {NO_LANGUAGE}, to keep every word as typed."
            )
        if not 0 <= self.merge_distance < 1:
            raise ScoringError("--merge-distance must be at least 0 and below 1.")
        if self.translations and not self.wordnet_folder:
            raise ScoringError("--translations is only for WordNet, so it requires --wordnet.")
        if self.wordnet and self.language != "en" and not self.translations:
            raise ScoringError("WordNet is English. Name a column of English with --translations.")

    @cached_property
    def space(self) -> Space:
        return load_space(self.space_name)

    @cached_property
    def wordnet(self) -> WordNet | None:
        return WordNet(Path(self.wordnet_folder)) if self.wordnet_folder else None

    def extract_content_words(self, text: str) -> list[str]:
        """Return the distinct words of `text`, case-folded, corrected and without stop words."""
        words = normalisation.tokenize(text)
        if self.language != NO_LANGUAGE:
            stop_words = spelling.get_top_words(self.language, spelling.STOP_WORD_COUNT)
            corrected = (spelling.correct_spelling(word, self.language) for word in words)
            words = [word for word in corrected if word not in stop_words]
        return list(dict.fromkeys(words))

    def clean_text(self, text: str) -> str:
        """Return the content words of `text` as one string.

        A response with only stop words retains them: raters saw it, and usually rated it 0.
        """
        return " ".join(self.extract_content_words(text) or normalisation.tokenize(text))

    def embed(self, texts: Sequence[str]) -> Array:
        """Return a unit vector for each text, or a zero row if none of its words has a vector.

        A model embeds the whole text; a vector file gives the mean of the text's known words.
        """
        has = self.space.has
        parts = [[text] if has(text) else list(filter(has, text.split())) for text in texts]
        part_vectors = self.space.embed([piece for part in parts for piece in part])
        vectors = np.zeros((len(texts), part_vectors.shape[1]), dtype=np.float32)
        np.add.at(vectors, np.repeat(range(len(texts)), list(map(len, parts))), part_vectors)
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)

    def compute_extras(
        self, texts: Sequence[str], counts: NDArray[Any], english_name: str, english: Sequence[str]
    ) -> Array:
        """Return the columns of `EXTRA_NAMES`. The English arguments are used only by WordNet."""
        zipf_columns = np.zeros((len(texts), 2))
        if self.language != NO_LANGUAGE:
            zipfs = [spelling.get_zipf_values(text.split(" "), self.language) for text in texts]
            zipf_columns = np.array([(min(values), np.mean(values)) for values in zipfs])
        columns = [counts, 1 / counts, zipf_columns]
        if self.wordnet:
            noun = " ".join(normalisation.tokenize(english_name))
            # Exclude the object's name, which would have the maximum similarity to itself.
            word_sets = [
                set(normalisation.extract_content_words(text)) - {noun} for text in english
            ]
            columns.append(np.array([self.wordnet.measure_similarity(noun, s) for s in word_sets]))
        return np.column_stack(columns)

    def merge_duplicates(self, texts: Sequence[str]) -> tuple[list[str], Array, NDArray[np.intp]]:
        """Return the distinct responses, their vectors, and the group index of each of `texts`.

        A text joins a more frequent one that has the same words in any order, or whose vector is
        within `merge_distance`. Merges are not transitive, so a group cannot drift in meaning.
        """
        distinct = [text for text, _ in Counter(texts).most_common()]
        vectors = self.embed(distinct)
        is_leader = np.zeros(len(distinct), dtype=bool)
        leaders, word_set_rows = {}, dict[frozenset[str], int]()
        for start in range(0, len(distinct), ROWS_PER_BATCH):
            end = start + ROWS_PER_BATCH
            for row, cosines in enumerate(vectors[start:end] @ vectors[:end].T, start):
                nearest = int(np.argmax(np.where(is_leader[: len(cosines)], cosines, -1)))
                is_close = is_leader[nearest] and cosines[nearest] > self.merge_cosine
                words = frozenset(distinct[row].split())
                leader = word_set_rows.setdefault(words, nearest if is_close else row)
                leaders[distinct[row]], is_leader[row] = leader, leader == row
        groups = (np.cumsum(is_leader) - 1)[[leaders[text] for text in texts]]
        return [distinct[row] for row in np.flatnonzero(is_leader)], vectors[is_leader], groups

    @property
    def merge_cosine(self) -> float:
        """The cosine of two unit vectors whose Euclidean distance is `merge_distance`."""
        return 1 - self.merge_distance**2 / 2
