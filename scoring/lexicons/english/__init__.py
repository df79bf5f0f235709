"""The English lexicon. NOTICE.md describes its data files."""

import re
from functools import cached_property
from itertools import filterfalse
from pathlib import Path

from scoring.lexicons.base import COMPOUND_SEPARATOR, Lexicon


class EnglishLexicon(Lexicon):
    """English morphology: listed inflections and derivations, possessives and compounds."""

    def is_joined_compound(self, word: str) -> bool:
        return word in self._joined_compounds

    def get_lemmas(self, word: str) -> frozenset[str]:
        return _lemmatise(word, self._inflections)

    def get_usual_lemmas(self, word: str) -> frozenset[str]:
        return _lemmatise(word, self._usual_inflections)

    def get_bases(self, word: str) -> frozenset[str]:
        bases = []
        for lemma in self.get_usual_lemmas(word):
            if fields := self._derivations.get(lemma):
                bases += fields.split("\t")
        if not word.isalpha():
            for part in COMPOUND_SEPARATOR.split(word):
                bases += self.get_usual_lemmas(part)
        return frozenset(bases)

    @cached_property
    def _inflections(self) -> dict[str, str]:
        return self.read_table("inflections.txt.gz")

    @cached_property
    def _usual_inflections(self) -> dict[str, str]:
        rows = self.read_table("supplement.txt")
        plurals = {plural: word for word, plural in rows.items() if plural}
        return self._inflections | self.read_table("homographs.txt") | plurals

    @cached_property
    def _derivations(self) -> dict[str, str]:
        return self.read_table("derivations.txt.gz")

    @cached_property
    def _joined_compounds(self) -> frozenset[str]:
        # Includes "icecream" but not "alot" or "infact": a part under 3 letters marks a phrase.
        pattern = re.compile("[a-z]{3,}[ -][a-z]{3,}")
        compounds = filter(pattern.fullmatch, filterfalse(str.isalpha, self.dictionary))
        return frozenset(COMPOUND_SEPARATOR.sub("", compound) for compound in compounds)


def _lemmatise(word: str, inflections: dict[str, str]) -> frozenset[str]:
    if word.isalpha():
        return frozenset(_get_forms(word, inflections))
    word = word.removesuffix("'s")
    *modifiers, head = COMPOUND_SEPARATOR.split(word)
    prefix = "".join(modifiers)
    forms = [*_get_forms(word, inflections), *_get_forms(prefix + head, inflections)]
    forms += [prefix + form for form in _get_forms(head, inflections)]
    return frozenset(COMPOUND_SEPARATOR.sub("", form) for form in forms)


def _get_forms(word: str, inflections: dict[str, str]) -> list[str]:
    base_forms = inflections.get(word)
    return [word, *base_forms.split("\t")] if base_forms else [word]


ENGLISH = EnglishLexicon(Path(__file__).resolve().parent)
