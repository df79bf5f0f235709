"""Tests of word normalisation and the English lexicon."""

import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring import words
from scoring.lexicons.english import ENGLISH


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("  Ocean! ", "ocean"),
        ("ＯＣＥＡＮ", "ocean"),
        ("“Straße”…", "strasse"),
        ("ice \u00a0\ncream", "ice cream"),
        ("oc\u200bean\x00", "ocean"),
        ("cafe\u0301", "café"),
        ("don’t", "don't"),
        ("=top-hat-", "top-hat"),
        ("?! .", ""),
    ],
)
def test_clean_normalises_text(text, cleaned):
    assert words.clean(text) == cleaned


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.text(st.characters(exclude_categories=["Cn", "Co", "Lo"])))
def test_clean_is_idempotent(text):
    assert words.clean(words.clean(text)) == words.clean(text)


@pytest.mark.parametrize(
    "word",
    [
        *("color", "Colour", "cafe", "ice cream", "ice-creams", "icecream", "top-hat"),
        *("sun flower", "T-shirt", "t shirts"),
    ],
)
def test_in_dictionary_accepts_words_and_compounds(word):
    assert words.in_dictionary(word)


@pytest.mark.parametrize("word", ["", "x", "asdfgh", "dog piano", "c a t", "alot", "paris", "42"])
def test_in_dictionary_rejects_unlisted_text(word):
    assert not words.in_dictionary(word)


@pytest.mark.parametrize(
    "pair",
    [
        *("mice/mouse", "ran/run", "making/make", "baking/bake", "leaves/leaf", "leaves/leave"),
        *("happier/happy", "savings/saving", "texted/text", "ocean's/ocean", "café/cafe"),
        *("ice creams/ice-cream", "sun flowers/sunflower"),
    ],
)
def test_lemmas_intersect_for_inflections(pair):
    first, second = pair.split("/")
    assert words.lemmas(first) & words.lemmas(second)


@pytest.mark.parametrize(
    "pair",
    ["carpet/car", "start/star", "paint/pain", "news/new", "corner/corn", "ice cream/cream"],
)
def test_lemmas_are_disjoint_for_unrelated_words(pair):
    first, second = pair.split("/")
    assert not words.lemmas(first) & words.lemmas(second)


@pytest.mark.parametrize(
    ("text", "suggestion"),
    [("recieve", "receive"), ("Elephnat", "elephant"), ("ocean", None), ("qqqqqq", None)],
)
def test_suggest_returns_nearest_word(text, suggestion):
    assert words.suggest(text) == suggestion


def test_obscenity_is_accepted_but_never_suggested():
    assert words.in_dictionary("fucking")
    assert "fucking" not in words.get_reference_vocabulary()
    assert words.suggest("fuckking") != "fucking"


def test_reference_vocabulary_matches_checksum():
    vocabulary = words.get_reference_vocabulary()
    digest = hashlib.sha256("".join(f"{word}\n" for word in vocabulary).encode()).hexdigest()
    assert digest == (ENGLISH.directory / "vocabulary.sha256").read_text().split()[0]
    assert len(set(vocabulary)) == 29_426
    assert words.get_dictionary().issuperset(vocabulary)
