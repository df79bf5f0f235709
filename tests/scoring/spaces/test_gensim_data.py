"""Tests of downloading gensim-data's vectors, from a loopback server and without gensim."""

import gzip
import hashlib
import sys

import pytest

from scoring import ScoringError
from scoring.spaces import gensim_data

NAME = "glove-twitter-25"
URL_PATH = f"/{NAME}/{NAME}.gz"
CONTENT = gzip.compress(b"2 2\ncat 3 4\ndog 0 2\n", mtime=0)
IDENTITY = f"{NAME}@{hashlib.sha256(CONTENT).hexdigest()[:12]}"


@pytest.fixture(autouse=True)
def server(file_server, cache_directory, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    monkeypatch.setenv("GENSIM_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("BISOCIATE_GENSIM_URL", f"{file_server.url}/")
    file_server.files[URL_PATH] = CONTENT
    return file_server


def test_open_space_downloads_once(server, cache_directory, capsys):
    space = gensim_data.open_space(NAME)
    assert space.embed(["cat"])[0] == pytest.approx([0.6, 0.8])
    assert space.identity == gensim_data.open_space(NAME).identity == IDENTITY
    assert server.requested_paths == [URL_PATH]
    assert not list(cache_directory.rglob("*.gz"))
    output = capsys.readouterr()
    assert output.out == ""
    assert f"Downloading {server.url}{URL_PATH}" in output.err


def test_open_space_uses_and_keeps_file_of_gensim_downloader(server, tmp_path):
    path = tmp_path / NAME / f"{NAME}.gz"
    path.parent.mkdir()
    path.write_bytes(CONTENT)
    assert gensim_data.open_space(NAME).identity == IDENTITY
    assert (server.requested_paths, path.exists()) == ([], True)


def test_open_space_rejects_truncated_download(server, cache_directory):
    server.truncated_path = URL_PATH
    with pytest.raises(ScoringError, match=r"Could not download.*BISOCIATE_GENSIM_URL"):
        gensim_data.open_space(NAME)
    assert not list(cache_directory.glob("*/"))


def test_open_space_verifies_checksum_of_default_address(server, monkeypatch):
    monkeypatch.setattr(gensim_data, "DEFAULT_URL", server.url)
    with pytest.raises(ScoringError, match="MD5 checksum"):
        gensim_data.open_space(NAME)
    monkeypatch.setitem(gensim_data.MODELS, NAME, (0, hashlib.md5(CONTENT).hexdigest()))
    assert gensim_data.open_space(NAME).identity == IDENTITY
