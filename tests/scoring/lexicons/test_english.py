"""Tests of the English lexicon's derivations and supplement."""

import json
from pathlib import Path

from scoring.lexicons.english import ENGLISH
from scoring.words import get_roots, lemmas

PAIRS = json.loads(Path(__file__).with_name("derived_form_pairs.json").read_bytes())


def is_derived(pair):
    word, target = pair.split("/")
    return bool(get_roots(word) & ENGLISH.get_usual_lemmas(target))


def test_derivation_errors_match_documented_rates():
    assert (len(PAIRS["derived"]), len(PAIRS["distinct"])) == (50, 50)
    assert sum(not is_derived(pair) for pair in PAIRS["derived"]) == 6
    assert [pair for pair in PAIRS["distinct"] if is_derived(pair)] == ["sweater/sweat"]


def test_supplement_adds_only_new_words():
    assert ENGLISH.supplement.isdisjoint(ENGLISH.read_lines("dictionary.txt.gz"))
    assert not any(map(ENGLISH.is_joined_compound, ENGLISH.supplement))
    assert ENGLISH.names.isdisjoint(ENGLISH.dictionary)


def test_word_rule_corrections_leave_lemmas_unchanged():
    # The RAT's near misses and the AUT's idea keys depend on `lemmas`.
    assert (lemmas("number"), lemmas("dvds")) == ({"number", "numb"}, {"dvds"})
