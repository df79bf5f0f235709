import os

import numpy as np
import pytest

import scoring
from scoring.spaces import reload_corrupt_spaces
from scoring.spaces.integrity import CorruptSpaceError

WORDS = ["ocean", "music", "waves", "sound", "salt", "piano"]


@pytest.fixture
def space_name(cache_directory, tmp_path, monkeypatch):
    monkeypatch.setattr("scoring.spaces._loaded_spaces", {})
    vectors = np.random.default_rng(0).normal(size=(len(WORDS), 8))
    lines = (
        f"{word} {' '.join(map(str, row))}\n" for word, row in zip(WORDS, vectors, strict=True)
    )
    (tmp_path / "vectors.txt").write_text("".join(lines))
    return str(tmp_path / "vectors.txt")


def score_bridge(space_name):
    return scoring.score(WORDS[:2], WORDS[2:4], space=space_name)


def overwrite_last_vector(path, value=0.0):
    with path.open("r+b") as file:
        file.seek(-8 * 4, os.SEEK_END)
        file.write(np.full(8, value, np.float32).tobytes())


@pytest.mark.parametrize(
    "corrupt",
    [
        overwrite_last_vector,
        lambda path: overwrite_last_vector(path, np.nan),
        lambda path: os.truncate(path, 0),
    ],
)
def test_corrupt_vectors_are_refused_until_reloaded(space_name, cache_directory, corrupt):
    expected = score_bridge(space_name)
    corrupt(next(cache_directory.glob("*/vectors.npy")))
    with pytest.raises(CorruptSpaceError):
        score_bridge(space_name)
    reload_corrupt_spaces()
    assert score_bridge(space_name) == expected


def test_embed_refuses_corrupt_vector_of_unmodified_file(space_name):
    space = scoring.load_space(space_name)
    space._vectors = np.zeros_like(space.vectors)
    with pytest.raises(CorruptSpaceError):
        space.embed(["ocean"])


@pytest.mark.parametrize("change", [os.utime, os.remove])
def test_intact_mapping_stays_usable(space_name, cache_directory, change):
    expected = score_bridge(space_name)
    change(next(cache_directory.glob("*/vectors.npy")))
    assert score_bridge(space_name) == expected
