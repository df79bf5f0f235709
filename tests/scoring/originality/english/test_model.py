import numpy as np
import pytest

from scoring.errors import ScoringError
from scoring.originality.arrays import restore_record
from scoring.originality.english.kernel_ridge import KernelRidge, extract_features
from scoring.originality.english.model import WEIGHTS_DIRECTORY, EnglishModel
from scoring.originality.english.training.examples import Example
from scoring.originality.english.training.fit_kernel_ridge import fit_kernel_ridge


def test_weights_are_small_and_contain_no_response_text():
    assert sum(path.stat().st_size for path in WEIGHTS_DIRECTORY.iterdir()) <= 30_000_000
    with np.load(WEIGHTS_DIRECTORY / "memory.npz", allow_pickle=False) as arrays:
        assert [name for name in arrays if arrays[name].dtype.kind not in "if"] == ["object_names"]


def test_missing_weights_raise_scoring_error(tmp_path):
    with pytest.raises(ScoringError, match="cannot be read"):
        EnglishModel(tmp_path)


def test_kernel_ridge_learns_rating_per_object():
    ratings = {("brick", "build wall"): 1, ("brick", "hat"): 4}
    ratings |= {("bowl", "build wall"): 4, ("bowl", "hat"): 2}
    arrays = fit_kernel_ridge([Example(*pair, rating) for pair, rating in ratings.items()] * 10)
    names, texts = zip(*ratings, strict=True)
    indices = [arrays["object_names"].tolist().index(name) for name in names]
    features = extract_features(indices, names, texts)
    matrix = restore_record("memory", KernelRidge, arrays).build_tree_features(features, texts)
    assert matrix[:, 0] == pytest.approx(list(ratings.values()), abs=0.2)
