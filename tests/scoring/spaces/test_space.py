import os
import subprocess
import sys

import numpy as np
import pytest

from scoring import ScoringError, load_space
from scoring.spaces import encoders, find_opener, minilm
from scoring.spaces.foils import draw_foils


def test_load_space_returns_one_instance_per_name(space):
    assert load_space("associative") is space


def test_foils_match_pinned_values(space):
    assert space.foils(2)[:2] == (("peer", "feeding"), ("slows", "bruins"))
    assert space.foils(5)[99] == ("flowing", "basic", "drown", "butterfly", "clicking")


def test_foils_accept_count_seed_and_vocabulary(space):
    assert space.foils(3, k=200)[:100] == space.foils(3) != space.foils(3, seed=1)
    assert {frozenset(foil) for foil in space.foils(3, vocabulary="abc")} == {frozenset("abc")}
    with pytest.raises(ScoringError, match="3 words"):
        draw_foils("abc", 4)


def test_minilm_embed_is_independent_of_batch_and_cache():
    space = load_space("minilm")
    space.prepare_vocabulary()
    texts = ["ocean", "aardvark", "prop a door open with it", "x " * 400, "zyzzyva", "top hat"]
    batch_vectors = minilm.open_space("minilm")._source.encode(texts)
    single_vectors = np.concatenate([space.embed([text]) for text in texts])
    assert np.array_equal(batch_vectors, single_vectors)
    assert single_vectors.dtype == np.float32
    assert np.linalg.norm(single_vectors, axis=1) == pytest.approx(1, abs=1e-6)


def test_lazy_space_embeds_vocabulary_only_when_needed(cache_directory, monkeypatch):
    monkeypatch.setattr(encoders, "get_reference_vocabulary", lambda: ("ant", "bear", "camel"))
    batches = []

    def encode(texts):
        batches.append(list(texts))
        return np.array([[1, len(text)] for text in texts])

    def open_space():
        return encoders.open_encoder_space(
            "a", "a@1", encoders.Encoder(lambda: encode), is_lazy=True
        )

    space = open_space()
    vector = space.embed(["bear"])
    assert batches == [["bear"]]
    assert np.array_equal(space.vectors[1:2], vector)
    assert np.array_equal(open_space().embed(["bear"]), vector)
    assert batches == [["bear"], ["ant", "bear", "camel"]]


def test_encoder_cache_evicts_least_recently_used(space, monkeypatch):
    monkeypatch.setattr(encoders, "MAX_CACHED_TEXTS", 2)
    encoder = encoders.Encoder(lambda: lambda texts: np.array([[1, len(t)] for t in texts]))
    assert encoder.embed(["a", "bb", "ccc"])[:, 0] == pytest.approx(np.array([2, 5, 10]) ** -0.5)
    assert list(encoder._cache) == ["bb", "ccc"]


def test_embed_rejects_blank_word(space):
    assert not space.has(" ! ")
    assert space.embed([]).shape == (0, 256)
    with pytest.raises(ScoringError, match="blank"):
        space.embed(["ocean", ""])


@pytest.mark.parametrize("name", ["minilmm", "", "data/missing.txt", "/", "a" * 5000, "a\0b"])
def test_load_space_rejects_unknown_name(name):
    with pytest.raises(ScoringError, match="Unknown space"):
        load_space(name)


@pytest.mark.parametrize("name", ["st:some-model", "sentence-transformers/some-model"])
def test_sentence_model_error_names_required_extra(name, monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ScoringError, match=r"install '\.\[sentence-transformers\]'"):
        load_space(name)


def test_find_opener_detects_model_directory(tmp_path):
    (tmp_path / "modules.json").touch()
    assert find_opener(str(tmp_path)) is find_opener("st:some-model")


def test_offline_error_names_model_and_cache_directory(cache_directory, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    command = [sys.executable, "-c", "import scoring; scoring.load_space()"]
    process = subprocess.run(command, env=os.environ | offline, capture_output=True, text=True)
    message = process.stderr.splitlines()[-1]
    assert "ScoringError: The model Xenova/all-MiniLM-L6-v2 is missing" in message
    assert str(cache_directory) in message
