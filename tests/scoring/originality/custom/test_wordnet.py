import pytest

from scoring.errors import ScoringError
from scoring.originality.custom.wordnet import WordNet


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["wall"], (1 / 3, 4 / 6)),
        (["mice"], (1 / 4, 2 / 5)),
        (["mouse", "walls", "quickly"], (1 / 3, 4 / 6)),
        (["quickly"], (0, 0)),
    ],
)
def test_measure_similarity_returns_path_and_wu_palmer(wordnet_directory, words, expected):
    similarities = WordNet(wordnet_directory).measure_similarity("brick", words)
    assert similarities == pytest.approx(expected)


def test_invalid_directory_error_names_package(tmp_path):
    with pytest.raises(ScoringError, match="wordnet-base"):
        WordNet(tmp_path)
