import numpy as np
import pytest

import scoring
from scoring import metrics
from scoring.spaces.matched_foils import MatchedFoils, get_everyday_nouns
from scoring.words import get_roots, lemmas

TARGETS = ["winter", "kitchen", "letter", "a walk on the beach"]


def create_small_foils(words):
    vectors = metrics.unit_rows(np.random.default_rng(0).normal(size=(len(words), 8)))
    return MatchedFoils(words, vectors, lambda texts: vectors[: len(texts)])


def test_matched_foils_match_pinned_values(space):
    foils = space.matched_foils.get_words(["ocean", "music"])
    assert foils[:2] == (("ring", "buy"), ("bridge", "calling"))


def test_matched_foils_are_distinct_within_set_and_target(space):
    foils = space.matched_foils.get_words(get_everyday_nouns()[:50])
    assert min(len(set(foil)) for foil in foils) >= 49  # Two targets can draw the same spare.
    assert {len(set(column)) for column in zip(*foils, strict=True)} == {100}


def test_matched_foils_exclude_forms_of_their_target(space):
    # Each of these is a foil of its own stratum, so it needs a replacement.
    targets = {word for foil in space.matched_foils.get_words(TARGETS) for word in foil}
    for target in targets | {lemma for word in targets for lemma in get_roots(word)}:
        for (foil,) in space.matched_foils.get_words([target]):
            assert not lemmas(target) & (lemmas(foil) | get_roots(foil)), (target, foil)


def test_matched_foils_follow_their_target_in_any_order(space):
    foils = space.embed_matched_foils(TARGETS)
    assert foils.shape == (100, 4, 256)
    assert np.array_equal(space.embed_matched_foils(TARGETS[::-1]), foils[:, ::-1])


def test_small_vocabulary_repeats_foils_without_target():
    foils = create_small_foils(["dog", "dogs", "doggy", "cat", "tree"]).get_words(["dog", "tree"])
    assert len(foils) == 100
    assert [set(column) for column in zip(*foils, strict=True)] == [
        {"cat", "tree"},
        {"dog", "dogs", "doggy", "cat"},
    ]


def test_tiny_vector_file_is_scored(cache_directory, tmp_path):
    (path := tmp_path / "tiny.txt").write_text("dog 1 0\nbone 0.8 0.6\ntax 0 1\n")
    scores = scoring.score(["dog", "tax"], ["bone"], space=scoring.load_space(path))
    assert scores.fit == pytest.approx(0.8)
    assert 0 <= scores.alignment <= 1


def test_compute_similarities_matches_each_answers_foil_vectors(space):
    targets = [TARGETS, TARGETS[::-1], ["ring", "buy", "bridge", "ring"]]
    associations = space.embed(["freezer", "taxes", "card", "snow", "gold", "river"]).reshape(
        3, 2, -1
    )
    similarity = space.matched_foils.compute_similarities(targets, associations)
    for row, words in enumerate(associations):
        assert np.array_equal(similarity[row], space.embed_matched_foils(targets[row]) @ words.T)
