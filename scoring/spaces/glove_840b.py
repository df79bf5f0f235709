"""The official DAT space: GloVe 840B 300d, with the published scorer's dictionary."""

import hashlib
import io
import os
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from scoring import metrics
from scoring.errors import ScoringError
from scoring.spaces import cache
from scoring.spaces.catalogue import read_space_record, write_space_record
from scoring.spaces.downloads import download_file, show_progress
from scoring.spaces.space import Space
from scoring.spaces.vector_files import VectorTable, read_converted_files, write_converted_files
from scoring.spaces.vector_formats import read_text_vectors
from scoring.words import get_reference_vocabulary

NAME = "glove-840b"
VECTORS_SETTING, DICTIONARY_SETTING = "BISOCIATE_GLOVE_URL", "BISOCIATE_DAT_WORDS_URL"
DEFAULT_URLS = {
    VECTORS_SETTING: "https://huggingface.co/stanfordnlp/glove/resolve/main/glove.840B.300d.zip",
    DICTIONARY_SETTING: "https://raw.githubusercontent.com/jayolson/divergent-association-task/"
    "b624fc0874ef24ec45ccd8c11a6b8024ab8c800e/words.txt",
}
ARCHIVE_MEMBER = "glove.840B.300d.txt"
DAT_WORDS_FILE = "dat_words.txt"
DICTIONARY_WORD = re.compile("[a-z][a-z-]*[a-z]")  # The published scorer ignores other lines.
DICTIONARY_SIZE = 174_893
# The published scorer's example scores, which identify the vectors.
PUBLISHED_SCORES = {("cat", "dog"): 19.83, ("cat", "thimble"): 87.87}


class OfficialDatSpace(Space):
    """A space in which each of `dat_words` has the vector that the published scorer uses."""

    def __init__(self, directory: Path) -> None:
        identity = read_space_record(directory).identity
        super().__init__(NAME, identity, *read_converted_files(directory))
        # The words of the official dictionary that have a vector in exactly that spelling.
        self.dat_words = frozenset((directory / DAT_WORDS_FILE).read_text().splitlines())


def open_space(name: str) -> Space:
    """Open the prepared space. Raise `ScoringError` instead of downloading it."""
    directory = cache.get_cache_directory() / _get_entry_name()
    if not cache.is_valid_entry(directory):
        raise ScoringError(
            f"The space {name} is not prepared. Run `bisociate spaces {name}`: a 2 GB download."
        )
    return OfficialDatSpace(directory)


def prepare_space() -> None:
    """Download, convert and verify the vectors and the dictionary, unless they are cached."""
    cache.get_or_build_entry(_get_entry_name(), _build_entry)


def _get_entry_name() -> str:
    return f"{NAME}-{cache.make_cache_key(*get_reference_vocabulary())}"


def _build_entry(directory: Path) -> None:
    dictionary = _read_dictionary(directory)  # First, so that its errors precede the 2 GB download.
    digest = hashlib.sha256("\n".join(sorted(dictionary)).encode())
    with _open_source(VECTORS_SETTING, directory) as file:
        entries = read_text_vectors(_read_archive_lines(file, digest.update), ARCHIVE_MEMBER)
        dat_words = write_converted_files(entries, ARCHIVE_MEMBER, directory, dictionary)
    _check_published_scores(VectorTable(directory), dat_words)
    (directory / DAT_WORDS_FILE).write_text("\n".join(sorted(dat_words)))
    write_space_record(directory, NAME, f"{NAME}@{digest.hexdigest()[:12]}")


@contextmanager
def _open_source(setting: str, directory: Path) -> Iterator[BinaryIO]:
    """Open the URL or local path in `setting`. A download is a temporary file in `directory`."""
    address = os.environ.get(setting) or DEFAULT_URLS[setting]
    if "://" in address:
        with tempfile.TemporaryFile(dir=directory) as download:
            download_file(address, download, setting)
            yield download
    elif (path := Path(address).expanduser()).is_file():
        with path.open("rb") as file:
            yield file
    else:
        raise ScoringError(f"{setting} is “{address}”, which is neither a URL nor a file.")


def _read_dictionary(directory: Path) -> frozenset[str]:
    with _open_source(DICTIONARY_SETTING, directory) as file:
        lines = file.read().decode("utf-8-sig", errors="replace").splitlines()
    words = frozenset(filter(DICTIONARY_WORD.fullmatch, lines))
    if len(words) != DICTIONARY_SIZE:
        raise ScoringError(
            f"The DAT dictionary has {len(words):,} words, but the official words.txt has "
            f"{DICTIONARY_SIZE:,}. Check {DICTIONARY_SETTING}."
        )
    return words


def _read_archive_lines(file: BinaryIO, update_digest: Callable[[bytes], None]) -> Iterator[bytes]:
    """Stream the vector lines of the zip `file`, whose CRC is verified after the last one."""
    try:
        with zipfile.ZipFile(file) as archive, archive.open(ARCHIVE_MEMBER) as member:
            size = archive.getinfo(ARCHIVE_MEMBER).file_size
            with show_progress("Converting", size) as bar:
                for line in io.BufferedReader(member, 2**20):  # type: ignore[type-var]
                    update_digest(line)
                    bar.update(len(line))
                    yield line
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError) as error:
        raise ScoringError(
            f"The vectors are not a complete zip file that contains {ARCHIVE_MEMBER} ({error}). "
            f"Try again, or check {VECTORS_SETTING}."
        ) from error


def _check_published_scores(table: VectorTable, dat_words: set[str]) -> None:
    for pair, expected in PUBLISHED_SCORES.items():
        is_known = dat_words.issuperset(pair)
        if not is_known or abs(100 * metrics.divergence(table.embed(pair)) - expected) >= 0.01:
            raise ScoringError(
                f"The vectors are not GloVe 840B 300d: {'/'.join(pair)} does not score {expected}. "
                f"Check {VECTORS_SETTING}."
            )
