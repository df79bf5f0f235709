"""Build table.npz, the shipped part of the associative space.

    apt-get install wordnet-base wordnet-sense-index
    python -m tools.make_associative_space --data DIR

DIR holds association_norms.csv, with the columns `cue` and `response`. The space's identity is the
file's digest, so a study that was scored with another table must be rescored.
"""

import argparse
import csv
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import wordfreq
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from scipy import sparse
from tokenizers import Tokenizer

from scoring.lexicons.english import ENGLISH
from scoring.spaces import associative, load_space, minilm
from scoring.words import clean, get_dictionary, get_reference_vocabulary, in_dictionary, lemmas
from tools.wordnet_files import read_senses

NORMS_FILE = "association_norms.csv"
POTION_REPOSITORY = "minishlab/potion-base-32M"
POTION_REVISION = "1e5a03f8eeb2c98b928fbbd846f22f816360919f"
POTION_DIMENSIONS = 512
FREQUENT_WORD_COUNT = 45_000
STOP_WORD_COUNT = 100
POTION_WEIGHT = 0.7
DEFINITION_WEIGHT = 1.5
FREQUENCY_WEIGHT = 0.25
DIMENSIONS = 256
QUANTISATION_SCALE = 128  # A unit vector's components become multiples of 1 / 128.
RIDGE_PENALTY = 1.0

type Pairs = list[tuple[str, str]]
type Indices = dict[str, int]


def normalise_rows(vectors: NDArray) -> NDArray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def centre_rows(vectors: NDArray) -> NDArray:
    """Subtract the reference vocabulary's mean, and normalise. A zero row stays zero."""
    centred = normalise_rows(vectors - vectors[: len(get_reference_vocabulary())].mean(axis=0))
    return centred * vectors.any(axis=1, keepdims=True)


def read_pairs(path: Path) -> Pairs:
    with path.open(encoding="utf-8") as file:
        return [(clean(row["cue"]), clean(row["response"])) for row in csv.DictReader(file)]


def list_words(pairs: Pairs) -> list[str]:
    """Return the reference vocabulary, followed by the other words that get a stored vector."""
    lines = [line for line in ENGLISH.read_lines("supplement.txt") if line[0] != "#"]
    supplement = {word for line in lines for word in line.split("\t")}
    ranked, dictionary = wordfreq.top_n_list("en", 200_000, "large"), get_dictionary() - supplement
    frequent = islice((word for word in ranked if word in dictionary), FREQUENT_WORD_COUNT)
    known = set(ranked[:50_000])
    in_norms = {word for pair in pairs for word in pair if word in known or in_dictionary(word)}
    others = {*frequent, *in_norms, *supplement} - set(get_reference_vocabulary())
    return [*get_reference_vocabulary(), *sorted(others)]


def embed_with_potion(words: list[str]) -> NDArray:
    """Return the normalised mean of each word's token vectors."""
    weights_path, tokenizer_path = (
        hf_hub_download(POTION_REPOSITORY, name, revision=POTION_REVISION)
        for name in ("model.safetensors", "tokenizer.json")
    )
    # The file has one float32 tensor, after an 8-byte header length and the header.
    header_length = int(np.fromfile(weights_path, "<u8", 1)[0])
    values = np.fromfile(weights_path, "<f4", offset=8 + header_length)
    table = values.reshape(-1, POTION_DIMENSIONS)
    encodings = Tokenizer.from_file(tokenizer_path).encode_batch(words, add_special_tokens=False)
    return normalise_rows(np.array([table[encoding.ids].mean(axis=0) for encoding in encodings]))


def build_matrix(entries: Sequence[tuple[int, int, float]], size: int) -> sparse.csr_array:
    """Return a square matrix from (row, column, value) `entries`. Duplicates are summed."""
    rows, columns, values = zip(*entries, strict=True)
    return sparse.csr_array((values, (rows, columns)), shape=(size, size), dtype=np.float32)


def build_association_matrix(indices: Indices, pairs: Pairs) -> sparse.csr_array:
    """Return a matrix whose row i weights word i's associates by the square root of their degree.

    A word without associates takes those of its lemmas: "glasses" does not take those of "glass".
    """
    edges = {(indices[a], indices[b]) for a, b in pairs if a in indices and b in indices}
    edges |= {(b, a) for a, b in edges}
    graph = build_matrix([(a, b, 1) for a, b in sorted(edges)], len(indices))
    degrees = graph.sum(axis=1)
    inheritance = [
        (index, indices[lemma], 1)
        for word, index in indices.items()
        for lemma in ([word] if degrees[index] else sorted({word, *lemmas(word)}))
        if lemma in indices
    ]
    return build_matrix(inheritance, len(indices)) @ graph @ sparse.diags_array(np.sqrt(degrees))


def find_content_rows(definition: str, indices: Indices) -> list[int]:
    """Return the rows of the words in `definition`, without the most frequent words."""
    rows = (indices.get(token, 0) for token in re.findall("[a-z]+", definition))
    return [row for row in rows if row > STOP_WORD_COUNT]


def build_definition_matrix(indices: Indices) -> sparse.csr_array:
    """Return a matrix whose row i weights the words in the definitions of word i's lemmas."""
    entries = [
        (index, row, weight)
        for word, index in indices.items()
        for lemma in sorted(lemmas(word))
        for synset, weight in read_senses().get(lemma, ())
        for row in find_content_rows(synset.definition, indices)
    ]
    return build_matrix(entries, len(indices))


def list_definition_rows(indices: Indices) -> dict[str, list[int]]:
    """Return the rows of the main definition of each single dictionary word that has no row."""
    definitions = {}
    for word in sorted(get_dictionary() & read_senses().keys() - indices.keys()):
        synset, _ = max(read_senses()[word], key=lambda sense: sense[1])
        if (rows := find_content_rows(synset.definition, indices)) and word.isalpha():
            definitions[word] = rows
    return definitions


def build_vectors(indices: Indices, pairs: Pairs, minilm_vectors: NDArray) -> NDArray:
    """Return a unit vector for each word of `indices`. docs/spaces.md lists the steps."""
    potion_vectors = POTION_WEIGHT * centre_rows(embed_with_potion(list(indices)))
    base = normalise_rows(np.hstack([centre_rows(minilm_vectors), potion_vectors]))
    offsets = normalise_rows(build_association_matrix(indices, pairs) @ base)
    is_outside_norms = ~offsets.any(axis=1)
    definition_offsets = centre_rows(normalise_rows(build_definition_matrix(indices) @ base))
    offsets[is_outside_norms] = DEFINITION_WEIGHT * definition_offsets[is_outside_norms]
    vectors = normalise_rows(base + offsets)
    vocabulary_vectors = vectors[: len(get_reference_vocabulary())]
    _, components = np.linalg.eigh(vocabulary_vectors.T @ vocabulary_vectors)
    vectors = normalise_rows(vectors @ components[:, :-DIMENSIONS:-1])
    # The last dimension grows from 0 at Zipf frequency 2 to FREQUENCY_WEIGHT at 5.5.
    frequencies = [wordfreq.zipf_frequency(word, "en") for word in indices]
    familiarity = np.interp(frequencies, [2, 5.5], [0, FREQUENCY_WEIGHT])
    return normalise_rows(np.column_stack([vectors, familiarity]))


def fit_projection(minilm_vectors: NDArray, vectors: NDArray) -> NDArray:
    """Fit a ridge regression from `minilm_vectors` to `vectors`. The last row is the intercept."""
    inputs = np.hstack([minilm_vectors, np.ones((len(minilm_vectors), 1))])
    gram = inputs.T @ inputs + RIDGE_PENALTY * np.eye(inputs.shape[1])
    return np.linalg.solve(gram, inputs.T @ vectors)


def encode_lines(lines: Sequence[str]) -> NDArray[np.uint8]:
    return np.frombuffer("\n".join(lines).encode(), np.uint8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help=f"has {NORMS_FILE}")
    parser.add_argument("-o", "--output", type=Path, default=associative.TABLE_PATH, metavar="FILE")
    arguments = parser.parse_args()
    if not (norms_path := arguments.data / NORMS_FILE).is_file():
        parser.error(f"There is no {NORMS_FILE} in {arguments.data}.")
    pairs = read_pairs(norms_path)
    words = list_words(pairs)
    indices = {word: index for index, word in enumerate(words)}
    definitions = list_definition_rows(indices)
    minilm_vectors = load_space(minilm.NAME).embed(words)
    vectors = build_vectors(indices, pairs, minilm_vectors)
    np.savez_compressed(
        arguments.output,
        vectors=np.rint(vectors * QUANTISATION_SCALE).clip(-127, 127).astype(np.int8),
        other_words=encode_lines(words[len(get_reference_vocabulary()) :]),
        defined_words=encode_lines(list(definitions)),
        definition_lengths=np.array([len(rows) for rows in definitions.values()], np.uint8),
        definition_rows=np.concatenate(list(definitions.values())).astype(np.uint16),
        projection=fit_projection(minilm_vectors, vectors).astype(np.float32),
    )


if __name__ == "__main__":
    main()
