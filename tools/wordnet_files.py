"""Parse WordNet 3.0's database files (Debian: wordnet-base, wordnet-sense-index)."""

import os
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

SHARE_DIRECTORY = Path(os.environ.get("SHARE_DIRECTORY", "/usr/share"))
WORDNET_DIRECTORY = SHARE_DIRECTORY / "wordnet"
FILE_SUFFIXES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}


class Synset(NamedTuple):
    words: list[str]
    pointers: list[tuple[str, str, int, int]]  # Symbol, synset key, source index, target index.
    definition: str


@cache
def read_synsets() -> dict[str, Synset]:
    """Return the synsets by part of speech and offset, such as "n00001740"."""
    synsets = {}
    for part, suffix in FILE_SUFFIXES.items():
        for line in (WORDNET_DIRECTORY / f"data.{suffix}").read_text().splitlines():
            if line.startswith(" "):
                continue
            header, gloss = line.split(" | ", 1)
            fields = header.split()
            end = 4 + 2 * int(fields[3], 16)
            words = [word.partition("(")[0].replace("_", " ") for word in fields[4:end:2]]
            pointers = []
            for start in range(end + 1, end + 1 + 4 * int(fields[end]), 4):
                symbol, offset, other_part, indices = fields[start : start + 4]
                key = other_part.replace("s", "a") + offset
                pointers.append((symbol, key, int(indices[:2], 16) - 1, int(indices[2:], 16) - 1))
            synsets[part + fields[0]] = Synset(words, pointers, gloss.split('"')[0])
    return synsets


@cache
def read_senses() -> dict[str, list[tuple[Synset, float]]]:
    """Return each lower-case word's synsets, weighted by sqrt(1 + tag count) / sense number."""
    senses = defaultdict(list)
    for line in (WORDNET_DIRECTORY / "index.sense").read_text().splitlines():
        key, offset, number, tag_count = line.split()
        word, details = key.split("%")
        synset = read_synsets()["nvara"[int(details[0]) - 1] + offset]
        senses[word.replace("_", " ")].append((synset, (1 + int(tag_count)) ** 0.5 / int(number)))
    return dict(senses)
