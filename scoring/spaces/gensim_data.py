"""The named vectors of the gensim-data repository, which load without gensim."""

import hashlib
import os
from pathlib import Path

from scoring.errors import ScoringError
from scoring.spaces.cache import get_or_build_entry
from scoring.spaces.catalogue import read_space_record
from scoring.spaces.downloads import download_file
from scoring.spaces.space import Space
from scoring.spaces.vector_files import convert_vector_file, open_converted_space
from scoring.words import get_reference_vocabulary

URL_SETTING = "BISOCIATE_GENSIM_URL"
DEFAULT_URL = "https://github.com/piskvorky/gensim-data/releases/download"
# Each name's size in bytes and MD5 checksum, from the repository's list.json. Its Russian and
# ConceptNet models are omitted: their words carry tags, such as "/c/en/dog".
MODELS = {
    "fasttext-wiki-news-subwords-300": (1_005_007_116, "de2bb3a20c46ce65c9c131e1ad9a77af"),
    "glove-twitter-25": (109_885_004, "50db0211d7e7a2dcd362c6b774762793"),
    "glove-twitter-50": (209_216_938, "c168f18641f8c8a00fe30984c4799b2b"),
    "glove-twitter-100": (405_932_991, "b04f7bed38756d64cf55b58ce7e97b15"),
    "glove-twitter-200": (795_373_100, "e52e8392d1860b95d5308a525817d8f9"),
    "glove-wiki-gigaword-50": (69_182_535, "c289bc5d7f2f02c6dc9f2f9b67641813"),
    "glove-wiki-gigaword-100": (134_300_434, "40ec481866001177b8cd4cb0df92924f"),
    "glove-wiki-gigaword-200": (264_336_934, "59652db361b7a87ee73834a6c391dfc1"),
    "glove-wiki-gigaword-300": (394_362_229, "29e9329ac2241937d55b852e8284e89b"),
    "word2vec-google-news-300": (1_743_563_840, "a5e5354d40acb95f9ec66d5977d140ef"),
}
NAMES = tuple(MODELS)


def describe_model(name: str) -> str:
    return f"from gensim-data: a {MODELS[name][0] / 1e6:,.0f} MB download"


def open_space(name: str) -> Space:
    """Open the model `name`, downloading and converting it unless it is cached."""

    def build_entry(directory: Path) -> None:
        download_path = directory / f"{name}.gz"
        path = _get_gensim_directory() / name / download_path.name
        if not path.is_file():
            _download_model(name, path := download_path)
        convert_vector_file(path, name, f"{name}@{_hash_file(path, 'sha256')[:12]}", directory)
        download_path.unlink(missing_ok=True)

    directory = get_or_build_entry("table", build_entry, name, *get_reference_vocabulary())
    return open_converted_space(name, read_space_record(directory).identity, directory)


def _get_gensim_directory() -> Path:
    """Return the directory in which gensim's own downloader keeps its files."""
    return Path(os.environ.get("GENSIM_DATA_DIR") or "~/gensim-data").expanduser()


def _download_model(name: str, path: Path) -> None:
    base_url = (os.environ.get(URL_SETTING) or DEFAULT_URL).rstrip("/")
    with path.open("wb") as file:
        download_file(f"{base_url}/{name}/{name}.gz", file, URL_SETTING)
    # Another address may serve another file, which then gets another identity.
    if base_url == DEFAULT_URL and _hash_file(path, "md5") != MODELS[name][1]:
        raise ScoringError(f"The download of {name} does not match its MD5 checksum. Try again.")


def _hash_file(path: Path, algorithm: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()
