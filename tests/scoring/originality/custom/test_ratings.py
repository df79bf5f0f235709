import numpy as np
import pytest

from scoring.errors import ScoringError
from scoring.originality.custom.ratings import read_ratings


def read_csv_text(tmp_path, text, *columns):
    (tmp_path / "ratings.csv").write_text(text)
    return read_ratings(tmp_path / "ratings.csv", columns)


def test_read_ratings_accepts_column_per_rater(tmp_path):
    text = "object;response;Rater 1;rater2\nbrick;NA;0;2,5\nfork;comb;4;NA\nBrick;hat;;3"
    brick, fork = read_csv_text(tmp_path, text)
    assert (brick.responses, fork.responses) == (["NA", "hat"], ["comb"])
    np.testing.assert_equal(brick.ratings, [[0, 2.5], [np.nan, 3]])


def test_read_ratings_accepts_row_per_rating(tmp_path):
    text = "item,response,rater,rating\nbrick,hat,x,4\nbrick,wall,y,1\nbrick,hat,y,2"
    [brick] = read_csv_text(tmp_path, text)
    assert (brick.responses, brick.raters) == (["hat", "wall"], ["x", "y"])
    np.testing.assert_equal(brick.ratings, [[4, 2], [np.nan, 1]])


def test_read_ratings_accepts_named_columns(tmp_path):
    [brick] = read_csv_text(tmp_path, "prompt,response,target\nbrick,hat,3.5", "target")
    assert brick.ratings.tolist() == [[3.5]]


@pytest.mark.parametrize("cell", ["-99", "999", "5.5", "good", "inf"])
def test_invalid_rating_error_names_row(tmp_path, cell):
    with pytest.raises(ScoringError, match=r"Row 3.*0 to 5"):
        read_csv_text(tmp_path, f"object,response,rating\nbrick,hat,3\nbrick,wall,{cell}")


def test_missing_rating_column_error_names_flag(tmp_path):
    with pytest.raises(ScoringError, match="--ratings"):
        read_csv_text(tmp_path, "object,response\nbrick,hat")
