"""Tests of the official DAT space, prepared from a small archive on a loopback server."""

import io
import math
import random
import string
import zipfile
from itertools import combinations

import numpy as np
import pytest
from django.core.management import call_command
from scipy.spatial.distance import cosine

from scoring import ScoringError, load_space, spaces
from scoring.spaces import glove_840b, vector_files
from scoring.spaces.catalogue import list_prepared_spaces
from scoring.tasks import get_task
from scoring.tasks.base import Answer

DAT = get_task("dat")
NOUNS = ["cat", "dog", "thimble", "law", "moon", "egg", "war"]
DICTIONARY = [*NOUNS, "fish", "top-hat", "tophat", "cul-de-sac", "sunflower", "caf", "rose", "oak"]
IGNORED_DICTIONARY_LINES = ["a", "Paris", "café", "x-"]
# "fish" has a ligature, a duplicate and a token with a space. "rose" is only capitalised.
TOKENS = [
    *(",", "ﬁsh", "Law", "law", "moon", "egg", "war", "fish", ". . .", "fish", "fish\xa0a@b.com"),
    *("top-hat", "tophat", "cul-de-sac", "sunflower", "caf", "Rose", "donut", "ice-cream", "a"),
    *("Paris", "café", "x-", "ﬁsh"),
]
TYPED_WORDS = [
    *DICTIONARY,
    *IGNORED_DICTIONARY_LINES,
    *("", "?", " Cat! ", "d0og", "top hat", "top  hat", "top--hat", "top - hat", "cul de sac"),
    *("cul-de sac", "sun flower", "sun-flower", "donut", "ice cream", "ｗａｒ", "-egg", "m o o n"),
    *("top\that", "top\xa0hat", "law" + "1" * 200),
]


def build_vectors(dog_score=19.83):
    rng = np.random.default_rng(0)
    similarities = {"cat": 1, "dog": 1 - dog_score / 100, "thimble": 1 - 0.8787}
    entries = [(w, [x, math.sqrt(1 - x**2), *[0] * 298]) for w, x in similarities.items()]
    entries += [(token, rng.normal(size=300)) for token in TOKENS]
    return "".join(f"{w} {' '.join(f'{x:.6g}' for x in vector)}\n" for w, vector in entries)


def build_archive(text, member="glove.840B.300d.txt", compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        archive.writestr(member, text)
    return buffer.getvalue()


VECTORS = build_vectors()


def select_reference_words(typed_words, vectors):
    """Return the words that the published procedure accepts, in order and without repeats."""
    selected = []
    for typed in typed_words:
        text = "".join(c for c in typed if c in string.ascii_letters + "- ").strip().lower()
        separator = " " if " " in text else "-"
        parts = [part for part in text.split(separator) if part]
        candidates = ["-".join(parts) if separator == " " else text, "".join(parts)]
        selected += [candidate for candidate in candidates if candidate in vectors][:1]
    return list(dict.fromkeys(selected))


@pytest.fixture(autouse=True)
def server(file_server, cache_directory, monkeypatch):
    file_server.files["/words.txt"] = "\n".join(DICTIONARY + IGNORED_DICTIONARY_LINES).encode()
    file_server.files["/glove.zip"] = build_archive(VECTORS)
    monkeypatch.setenv("BISOCIATE_DAT_WORDS_URL", f"{file_server.url}/words.txt")
    monkeypatch.setenv("BISOCIATE_GLOVE_URL", f"{file_server.url}/glove.zip")
    monkeypatch.setattr(glove_840b, "DICTIONARY_SIZE", len(DICTIONARY))
    monkeypatch.setattr(spaces, "_loaded_spaces", {})
    return file_server


@pytest.fixture
def official_space():
    call_command("spaces", "glove-840b")
    return load_space("glove-840b")


def test_dat_matches_published_procedure(official_space):
    rows = (line.split(" ") for line in VECTORS.splitlines())
    vectors = {row[0]: np.array(row[1:], "f4") for row in rows if row[0] in DICTIONARY}
    rng = random.Random(0)
    answers = [rng.choices(TYPED_WORDS, k=14) for _ in range(300)]
    results = DAT.score_many([Answer([], words) for words in answers], official_space)
    for typed_words, result in zip(answers, results, strict=True):
        words = select_reference_words(typed_words, vectors)
        assert result.values["valid_words"] == len(words), typed_words
        distances = [cosine(vectors[a], vectors[b]) for a, b in combinations(words[:7], 2)]
        expected = pytest.approx(100 * np.mean(distances), abs=1e-4) if len(words) >= 7 else None
        assert result.values["dat"] == expected, typed_words
    assert 50 < sum(result.values["dat"] is None for result in results) < 250


def test_dat_is_empty_with_any_text(official_space):
    values = DAT.score(Answer([], ["donut", *NOUNS]), official_space, any_text=True).values
    assert (values["dat"], values["valid_words"]) == (None, 8)


def test_bridge_uses_words_outside_official_dictionary(official_space):
    assert not get_task("bridge").score(Answer(["cat"], ["donut", "rose"]), official_space).problem


def test_load_space_never_downloads(server):
    with pytest.raises(ScoringError, match="Run `bisociate spaces glove-840b`"):
        load_space("glove-840b")
    assert server.requested_paths == []


def test_spaces_command_downloads_once(official_space, server):
    call_command("spaces", "glove-840b")
    assert server.requested_paths == ["/words.txt", "/glove.zip"]
    assert [space.identity for space in list_prepared_spaces()] == [official_space.identity]


def test_local_archive_gives_same_identity(official_space, tmp_path, monkeypatch):
    (tmp_path / "glove.zip").write_bytes(build_archive(VECTORS, compression=zipfile.ZIP_STORED))
    monkeypatch.setenv("BISOCIATE_GLOVE_URL", str(tmp_path / "glove.zip"))
    monkeypatch.setenv("BISOCIATE_CACHE", str(tmp_path / "second"))
    glove_840b.prepare_space()
    assert glove_840b.open_space("glove-840b").identity == official_space.identity
    assert (tmp_path / "glove.zip").exists()


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [
        ("/words.txt", None, "404"),
        ("/words.txt", b"cat\ndog\n", "has 2 words"),
        ("/glove.zip", b"<html>Sign in</html>", "not a complete zip"),
        ("/glove.zip", build_archive(VECTORS, "glove.6B.50d.txt"), "not a complete zip"),
        (
            "/glove.zip",
            build_archive(VECTORS, compression=zipfile.ZIP_STORED).replace(b"moon ", b"noon "),
            "CRC",
        ),
        ("/glove.zip", build_archive(build_vectors(19.85)), "cat/dog does not score 19.83"),
        ("/glove.zip", build_archive("cat 1 0\n"), "not GloVe 840B"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_prepare_space_rejects_wrong_file(server, cache_directory, path, body, message):
    server.files[path] = body
    with pytest.raises(ScoringError, match=message):
        glove_840b.prepare_space()
    assert server.requested_paths[-1] == path
    assert not list(cache_directory.glob("*/"))


def test_prepare_space_succeeds_after_truncated_download(server, cache_directory):
    server.truncated_path = "/glove.zip"
    with pytest.raises(ScoringError, match=r"Could not download.*BISOCIATE_GLOVE_URL"):
        glove_840b.prepare_space()
    assert not list(cache_directory.glob("*/"))
    server.truncated_path = None
    glove_840b.prepare_space()
    assert "cat" in glove_840b.open_space("glove-840b").dat_words


def test_interrupted_conversion_leaves_no_entry(cache_directory, monkeypatch):
    def interrupt(vectors):
        raise KeyboardInterrupt

    monkeypatch.setattr(vector_files, "unit_rows", interrupt)
    with pytest.raises(KeyboardInterrupt):
        glove_840b.prepare_space()
    assert not list(cache_directory.glob("*/"))


def test_meter_marks_respelled_eighth_word_as_spare(official_space):
    meter = DAT.feedback(DAT).read_meter(Answer([], [*NOUNS, "top hat"]), official_space)
    assert meter.boxes[-1].status == "spare"
