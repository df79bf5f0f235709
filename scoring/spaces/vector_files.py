"""Spaces from a word-vector file, which is converted once and then memory-mapped."""

import hashlib
import sys
import unicodedata
from collections.abc import Container, Sequence
from functools import partial
from glob import escape
from itertools import batched, islice
from pathlib import Path

import numpy as np

from scoring.errors import ScoringError, quote_word
from scoring.metrics import unit_rows
from scoring.spaces.cache import get_or_build_entry, hash_files
from scoring.spaces.catalogue import write_space_record
from scoring.spaces.space import Space, Vectors, load_memory_mapped
from scoring.spaces.vector_formats import VectorEntries, read_vectors
from scoring.words import clean, get_reference_vocabulary, get_spellings

WORDS_PER_BATCH = 4096


class VectorTable:
    """All vectors of a converted file. Words are looked up by hash, so no word list is loaded."""

    def __init__(self, directory: Path) -> None:
        self._hashes, self._rows = load_memory_mapped(directory / "index.npy")
        values = np.asarray(np.memmap(directory / "table.f32", dtype="<f4", mode="r"))
        self._vectors = values.reshape(-1, int((directory / "dimensions.txt").read_text()))

    def has(self, text: str) -> bool:
        return self._find_row(text) is not None

    def embed(self, texts: Sequence[str]) -> Vectors:
        rows = [self._find_row(text) for text in texts]
        if None in rows:
            raise ScoringError(
                f"{quote_word(texts[rows.index(None)])} has no vector in this space."
            )
        return self._vectors[np.array(rows, dtype=np.intp)]

    def _find_row(self, text: str) -> int | None:
        for spelling in get_spellings(text):
            word_hash = _hash_word(spelling)
            index = self._hashes.searchsorted(word_hash)
            if index < len(self._hashes) and self._hashes[index] == word_hash:
                return int(self._rows[index])
        return None


def open_space(name: str) -> Space:
    """Open the vector file `name`, converting it unless it is cached."""
    path = Path(name).expanduser().resolve()
    # gensim stores a large model's arrays in sibling files.
    digest = hash_files([path, *sorted(path.parent.glob(f"{escape(path.name)}.*.npy"))])
    identity = f"{Path(name).name[:150]}@{digest[:12]}"
    build = partial(convert_vector_file, path, str(path), identity)
    directory = get_or_build_entry("table", build, digest, *get_reference_vocabulary())
    return open_converted_space(name, identity, directory)


def open_converted_space(name: str, identity: str, directory: Path) -> Space:
    """Open the space that `convert_vector_file` wrote to `directory`."""
    return Space(name, identity, *read_converted_files(directory))


def read_converted_files(directory: Path) -> tuple[list[str], Vectors, VectorTable]:
    """Return the reference vocabulary in `directory`, its vectors, and the whole table."""
    vocabulary = (directory / "vocabulary.txt").read_text("utf-8").splitlines()
    return vocabulary, load_memory_mapped(directory / "vectors.npy"), VectorTable(directory)


def convert_vector_file(path: Path, name: str, identity: str, directory: Path) -> None:
    """Convert the vector file `path` to a prepared space in `directory`."""
    print(f"Converting {path.name}, once.", file=sys.stderr)
    write_converted_files(read_vectors(path), path.name, directory)
    write_space_record(directory, name, identity)


def write_converted_files(
    entries: VectorEntries, filename: str, directory: Path, exact_words: Container[str] = ()
) -> set[str]:
    """Write the unit vectors, word index and reference vocabulary of `entries` to `directory`.

    Each of `exact_words` takes the last entry with its exact spelling. Return those that have one.
    """
    rows, exact_matches = _write_table(entries, directory, exact_words)
    if not rows:
        raise ScoringError(f"{filename} contains no word with a usable vector.")
    hash_index = np.array([list(map(_hash_word, rows)), list(rows.values())], dtype=np.int64)
    np.save(directory / "index.npy", hash_index[:, hash_index[0].argsort()].copy(order="C"))

    reference = get_reference_vocabulary()
    vocabulary = [word for word in reference if word in rows]
    if len(vocabulary) < len(reference) / 10:  # Another language, or a small file.
        vocabulary = list(islice(rows, len(reference)))
    (directory / "vocabulary.txt").write_text("\n".join(vocabulary), "utf-8")
    np.save(directory / "vectors.npy", VectorTable(directory).embed(vocabulary))
    return exact_matches


def _write_table(
    entries: VectorEntries, directory: Path, exact_words: Container[str]
) -> tuple[dict[str, int], set[str]]:
    """Write the unit vectors, and return each cleaned word's row and the matched `exact_words`.

    In a cased file, *apple* uses its own vector, and falls back to that of *Apple*.
    """
    rows: dict[str, int] = {}
    fallback_words: set[str] = set()
    exact_matches: set[str] = set()
    row_count = 0
    with (directory / "table.f32").open("wb") as table:
        for batch in batched(entries, WORDS_PER_BATCH, strict=False):
            vectors = np.stack([vector for _, vector in batch])
            is_usable = np.isfinite(vectors).all(axis=1) & vectors.any(axis=1)
            selected: list[int] = []
            for index in np.flatnonzero(is_usable).tolist():
                token = batch[index][0]
                word = clean(token)
                if not word or word != unicodedata.normalize("NFKC", token.casefold()):
                    continue  # Such as "dog.", which never equals a cleaned word.
                is_lower = token == token.lower()
                if is_exact := token in exact_words:
                    exact_matches.add(token)
                if is_exact or word not in rows or (is_lower and word in fallback_words):
                    rows[word] = row_count + len(selected)
                    selected.append(index)
                    (fallback_words.discard if is_lower else fallback_words.add)(word)
            table.write(unit_rows(vectors[selected]).astype("<f4").tobytes())
            row_count += len(selected)
            (directory / "dimensions.txt").write_text(str(vectors.shape[1]))
    return rows, exact_matches


def _hash_word(word: str) -> int:
    return int.from_bytes(hashlib.blake2b(word.encode(), digest_size=8).digest(), signed=True)
