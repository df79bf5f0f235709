"""The associative space: shipped word vectors, and a projection of MiniLM for other text.

tools/make_associative_space.py builds table.npz.
"""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scoring.lexicons.base import COMPOUND_SEPARATOR
from scoring.matmul import multiply_transposed
from scoring.metrics import Array, unit_rows
from scoring.spaces import minilm
from scoring.spaces.cache import get_or_build_entry
from scoring.spaces.catalogue import write_space_record
from scoring.spaces.encoders import Encoder
from scoring.spaces.space import Space, Vectors, load_memory_mapped
from scoring.words import get_reference_vocabulary, get_spellings, lemmas

NAME = "associative"
TABLE_PATH = Path(__file__).resolve().parent / "table.npz"
# Products of `unit_rows` and multiples of 1 / PROJECTION_SCALE are exact in float64.
PROJECTION_SCALE = 2**20


class AssociativeSource:
    """The vectors of text outside the reference vocabulary.

    `vectors` has a row for each vocabulary word, then one for each of `table["other_words"]`.
    """

    def __init__(self, table: Mapping[str, NDArray], vectors: Vectors, encoder: Encoder) -> None:
        self._table, self._vectors, self._encoder = table, vectors, encoder
        projection = table["projection"].astype(np.float64)
        projection = np.rint(projection * PROJECTION_SCALE) / PROJECTION_SCALE
        self._weights, self._intercept = np.ascontiguousarray(projection[:-1].T), projection[-1]

    def has(self, text: str) -> bool:
        return self._encoder.has(text)

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Return each text's stored row or, if it has none, its projected MiniLM vector."""
        rows = np.array([self._find_row(text) for text in texts])
        vectors = self._vectors[rows]
        if missing_texts := [text for text, row in zip(texts, rows, strict=True) if row < 0]:
            projected = multiply_transposed(self._encoder.embed(missing_texts), self._weights)
            offsets = np.stack([self._embed_definition(text) for text in missing_texts])
            vectors[rows < 0] = unit_rows(unit_rows(projected + self._intercept) + offsets)
        return vectors

    def _find_row(self, text: str) -> int:
        """Return the row of `text`, else of another spelling, else of its lemma, else -1."""
        keys = [*get_spellings(text), *sorted(lemmas(text))]
        return next((self._rows[key] for key in keys if key in self._rows), -1)

    def _embed_definition(self, text: str) -> Vectors:
        """Return the centred unit vector of the WordNet definition of `text`, or zeros."""
        for lemma in sorted(lemmas(text)):
            if (span := self._definition_spans.get(lemma)) is not None:
                rows = self._table["definition_rows"][span]
                return unit_rows(self._vectors[rows].mean(axis=0, dtype=np.float64) - self._mean)
        return np.zeros(self._vectors.shape[1], np.float32)

    @cached_property
    def _rows(self) -> dict[str, int]:
        words = [*get_reference_vocabulary(), *_decode_lines(self._table["other_words"])]
        rows = {word: row for row, word in enumerate(words)}
        for row, word in enumerate(words):
            if not word.isalpha():  # `lemmas` returns compounds joined.
                rows.setdefault(COMPOUND_SEPARATOR.sub("", word), row)
        return rows

    @cached_property
    def _definition_spans(self) -> dict[str, slice]:
        ends = self._table["definition_lengths"].cumsum().tolist()
        words = _decode_lines(self._table["defined_words"])
        return dict(zip(words, map(slice, [0, *ends], ends, strict=False), strict=True))

    @cached_property
    def _mean(self) -> Array:
        return self._vectors[: len(get_reference_vocabulary())].mean(axis=0, dtype=np.float64)


def open_space(name: str) -> Space:
    """Open the associative space, downloading MiniLM and unpacking the table unless cached."""
    encoder, vocabulary = minilm.load_encoder(), get_reference_vocabulary()
    identity = f"{NAME}@{hashlib.sha256(TABLE_PATH.read_bytes()).hexdigest()[:12]}"
    with np.load(TABLE_PATH) as archive:

        def unpack_vectors(directory: Path) -> None:
            np.save(directory / "vectors.npy", unit_rows(archive["vectors"]))
            write_space_record(directory, name, identity)

        directory = get_or_build_entry(NAME, unpack_vectors, identity)
        table = {key: archive[key] for key in archive.files if key != "vectors"}
    vectors = load_memory_mapped(directory / "vectors.npy")
    source = AssociativeSource(table, vectors, encoder)
    return Space(name, identity, vocabulary, vectors[: len(vocabulary)], source)


def _decode_lines(array: NDArray[np.uint8]) -> list[str]:
    return array.tobytes().decode().splitlines()
