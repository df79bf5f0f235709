import numpy as np
import pytest

from scoring.errors import ScoringError
from scoring.originality.custom.features import FeatureConfig


def test_clean_text_lowercases_drops_stop_words_and_corrects_spelling():
    assert (
        FeatureConfig("nl", "minilm").clean_text("Een SCHILDREIJ van de muur!") == "schilderij muur"
    )
    assert FeatureConfig("none", "minilm").clean_text("Een SCHILDREIJ!") == "een schildreij"


def test_merge_duplicates_keeps_most_frequent_text():
    texts = ["house build", "build house", "build house", "build houses", "hat"]
    merged, _, groups = FeatureConfig("en", "minilm", merge_distance=0.6).merge_duplicates(texts)
    assert (merged, groups.tolist()) == (["build house", "hat"], [0, 0, 0, 0, 1])
    _, _, groups = FeatureConfig("en", "minilm", merge_distance=0).merge_duplicates(texts)
    assert groups.tolist() == [0, 0, 0, 1, 2]


def test_embed_averages_known_words_of_vector_file(tmp_path):
    (tmp_path / "words.vec").write_text("3 3\nhuis 1 0 0\nbouwen 0 1 0\nmuur 0 0 1\n")
    vectors = FeatureConfig("nl", str(tmp_path / "words.vec")).embed(["huis snel bouwen", "snel"])
    np.testing.assert_allclose(vectors, [[0.5**0.5, 0.5**0.5, 0], [0, 0, 0]], atol=1e-3)


def test_validate_rejects_unknown_language():
    with pytest.raises(ScoringError, match="nl"):
        FeatureConfig("dutch", "minilm").validate()


def test_validate_requires_translations_for_wordnet(wordnet_directory):
    with pytest.raises(ScoringError, match="--translations"):
        FeatureConfig("nl", "minilm", wordnet_folder=str(wordnet_directory)).validate()
