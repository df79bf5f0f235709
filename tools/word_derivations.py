"""Decide which words are derived from which, by spelling, WordNet and vector similarity."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from scoring.lexicons.base import Lexicon
from scoring.metrics import Array
from scoring.words import get_zipf_frequency
from tools.wordnet_files import Synset, read_senses, read_synsets

SUFFIXES = """y ie ey ic ical al ial ous ious ful less ness ly ish like er or ist ian eer ess ette
let ling en ed hood ship dom ment ion ation ity ive able ism ize ise ify ry ery age ance ence ant
ent ary ward"""
PREFIXES = ["un", "re", "non", "dis", "mis", "pre", "anti", "sub", "mid"]
SPELLING_RULES = {
    "ough": "o", "ou": "o", "re$": "er", "z": "s", "ll": "l", "[ao]e": "e", "gue$": "g",
    "ce$": "se", "ey": "ay", "y": "i", "que$": "ck", "mme$": "m", "k": "c", "ph": "f",
}  # fmt: skip
DERIVATION_POINTERS = ("+", "\\")  # Derivationally related form, and pertainym.
MAIN_SENSE_SHARE = 0.3  # Of the weight of the word's commonest sense.
MIN_SIMILARITY = 0.5
MIN_RARE_BASE_SIMILARITY = 0.65
MIN_ATTESTED_SIMILARITY = 0.2  # Applies where a main sense in WordNet refers to the base.

type VectorsByWord = Mapping[str, Array]


def generate_homographs(lexicon: Lexicon, vectors: VectorsByWord) -> Iterator[list[str]]:
    """Yield each headword that only looks inflected, then the lemmas that it keeps.

    A lemma is dropped if it is both rarer than the word and unrelated: "numb" for "number".
    """
    for word in sorted(vectors.keys() & read_senses().keys()):
        lemmas = lexicon.get_lemmas(word) - {word}
        false_lemmas = {
            lemma
            for lemma in lemmas & vectors.keys()
            if _is_rarer(lemma, word) and vectors[word] @ vectors[lemma] < MIN_SIMILARITY
        }
        if false_lemmas and not word.endswith(("s", "ed", "ing")):
            yield [word, *sorted(lemmas - false_lemmas)]


def generate_derivations(lexicon: Lexicon, vectors: VectorsByWord) -> Iterator[list[str]]:
    """Yield each derived word, then the lemmas of its bases."""
    for word in sorted(filter(str.isalpha, lexicon.dictionary)):
        own_lemmas = lexicon.get_usual_lemmas(word)
        if word not in read_senses() and len(own_lemmas) > 1:
            continue  # An inflection is looked up through its lemma.
        bases = _find_bases(word, lexicon, vectors) & lexicon.dictionary
        lemmas = {lemma for base in bases for lemma in lexicon.get_usual_lemmas(base)} - own_lemmas
        if lemmas:
            yield [word, *sorted(lemmas)]


def _find_bases(word: str, lexicon: Lexicon, vectors: VectorsByWord) -> set[str]:
    """Return the spelling variants of `word`, and the words that its usual meaning is built on."""
    senses = _get_main_senses(word)
    tokens = {token for sense in senses for token in re.findall("[a-z]+", sense.definition)}
    defining_words = {lemma for token in tokens for lemma in lexicon.get_usual_lemmas(token)}
    links = dict(sorted(_list_links(word)))  # True sorts last, so it overrides False.
    bases = set(_list_spelling_variants(word))
    for base in {*links, *_list_affix_bases(word, vectors), *_list_parts(word, vectors)}:
        is_attested = links.get(base) or base in defining_words
        if word not in vectors or base not in vectors:  # Rare derivations are transparent.
            is_cognate = len(base) > 3 and any(token.startswith(base) for token in tokens - {word})
            is_derived = is_attested or is_cognate or base in links or not senses
        else:
            # A word that is commoner than its base is seldom read as derived from it.
            threshold = MIN_RARE_BASE_SIMILARITY if _is_rarer(base, word) else MIN_SIMILARITY
            threshold = MIN_ATTESTED_SIMILARITY if is_attested else threshold
            is_derived = vectors[word] @ vectors[base] >= threshold
        if is_derived:
            bases.add(base)
    return bases


@cache
def _get_main_senses(word: str) -> list[Synset]:
    senses = read_senses().get(word, [])
    threshold = MAIN_SENSE_SHARE * max((weight for _, weight in senses), default=0)
    return [synset for synset, weight in senses if weight >= threshold]


def _list_links(word: str) -> Iterator[tuple[str, bool]]:
    """Yield each base that WordNet links `word` to, and whether it links two main senses."""
    for synset, _ in read_senses().get(word, ()):
        for symbol, key, source_index, target_index in synset.pointers:
            if symbol in DERIVATION_POINTERS and source_index >= 0:
                other = read_synsets()[key]
                base = other.words[target_index]
                # The shared prefix excludes pairs such as "lunar" and "moon".
                is_base = word[:3] == base[:3] and len(word) >= len(base)
                if is_base and synset.words[source_index] == word:
                    yield base, synset in _get_main_senses(word) and other in _get_main_senses(base)


def _list_spelling_variants(word: str) -> Iterator[str]:
    for synset, _ in read_senses().get(word, ()):
        key = _normalise_spelling(word)
        yield from (other for other in synset.words if _normalise_spelling(other) == key)


def _list_affix_bases(word: str, known_words: VectorsByWord) -> Iterator[str]:
    stems = {word.removeprefix(prefix) for prefix in PREFIXES}
    for suffix in SUFFIXES.split():
        if word.endswith(suffix) and len(stem := word.removesuffix(suffix)) >= 2:
            stems |= {stem, stem + "e", re.sub("i$", "y", stem), re.sub(r"(.)\1$", r"\1", stem)}
    return (stem for stem in stems - {word} if len(stem) >= 3 and stem in known_words)


def _list_parts(word: str, known_words: VectorsByWord) -> Iterator[str]:
    for index in range(3, len(word) - 2):
        if word[:index] in known_words and word[index:] in known_words:
            yield from (word[:index], word[index:])


@cache
def _normalise_spelling(word: str) -> str:
    for pattern, replacement in SPELLING_RULES.items():
        word = re.sub(pattern, replacement, word)
    return word


def _is_rarer(word: str, other: str) -> bool:
    return get_zipf_frequency(word) < get_zipf_frequency(other)
