"""The interface that each language implements."""

import gzip
import re
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path

COMPOUND_SEPARATOR = re.compile("[ -]+")


class Lexicon(ABC):
    """One language's word lists, read from `directory` on first use. Methods take cleaned words."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    @cached_property
    def dictionary(self) -> frozenset[str]:
        """All accepted words, including open and hyphenated compounds."""
        return self.supplement.union(self.read_lines("dictionary.txt.gz"))

    @cached_property
    def supplement(self) -> frozenset[str]:
        """The accepted words that the source dictionaries omit or capitalise, such as "tv"."""
        rows = self.read_table("supplement.txt")
        return frozenset([*rows, *"\t".join(rows.values()).split()])

    @cached_property
    def names(self) -> frozenset[str]:
        """Lower-case proper names that are not in the dictionary."""
        return frozenset(self.read_lines("names.txt.gz"))

    @cached_property
    def reference_vocabulary(self) -> tuple[str, ...]:
        """The most frequent inoffensive dictionary words, in descending frequency."""
        return tuple(self.read_lines("vocabulary.txt"))

    @cached_property
    def offensive_pattern(self) -> re.Pattern[str]:
        """A pattern that fully matches slurs and obscenities."""
        return re.compile("|".join(self.read_lines("offensive.txt")))

    @abstractmethod
    def is_joined_compound(self, word: str) -> bool:
        """Return whether `word` is a dictionary compound written without its separator."""

    @abstractmethod
    def get_lemmas(self, word: str) -> frozenset[str]:
        """Return `word` and every base form that it inflects, with compounds joined."""

    @abstractmethod
    def get_usual_lemmas(self, word: str) -> frozenset[str]:
        """Return the lemmas of the usual readings of `word`: not "numb" for "number"."""

    @abstractmethod
    def get_bases(self, word: str) -> frozenset[str]:
        """Return the lemmas that `word` is derived, compounded or respelled from."""

    def get_spellings(self, word: str) -> list[str]:
        """Return the spellings that a vector file may use, in the published DAT's lookup order."""
        parts = COMPOUND_SEPARATOR.split(word)
        return list(dict.fromkeys([word, *(joiner.join(parts) for joiner in ("-", "", "_"))]))

    def read_lines(self, filename: str) -> list[str]:
        """Return the lines of a UTF-8 data file: gzipped, or plain with "#" comment lines."""
        data = (self.directory / filename).read_bytes()
        if filename.endswith(".gz"):
            return gzip.decompress(data).decode().splitlines()
        return [line for line in data.decode().splitlines() if line and line[0] != "#"]

    def read_table(self, filename: str) -> dict[str, str]:
        """Map the first field of each tab-separated line to the rest of the line, unsplit."""
        return dict(line.partition("\t")[::2] for line in self.read_lines(filename))
