"""Read each format of word-vector file as a stream of words and their vectors."""

from collections.abc import Callable, Iterator
from compression import bz2, gzip
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from scoring.errors import ScoringError
from scoring.metrics import Array

type VectorEntries = Iterator[tuple[str, Array]]

PICKLE_SUFFIXES = (".kv", ".model", ".wordvectors")
DECOMPRESSORS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open}
FILE_SUFFIXES = (".txt", ".vec", ".bin", ".zip", *DECOMPRESSORS, *PICKLE_SUFFIXES)
FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")


def read_vectors(path: Path) -> VectorEntries:
    """Yield each word and vector in `path`. Raise `ScoringError` if it is malformed."""
    if path.suffix == ".zip":
        raise ScoringError(f"Unzip {path.name}, and name the vector file inside it.")
    try:
        yield from _read_entries(path)
    except ScoringError:
        raise
    except FileNotFoundError as error:  # gensim stores large arrays in sibling files.
        raise ScoringError(f"{path.name} needs {error.filename}, which is missing.") from error
    # gensim and the decompressors raise many types for a corrupt file.
    except Exception as error:
        raise ScoringError(
            f"{path.name} is not a complete GloVe, word2vec, fastText or gensim file "
            f"({type(error).__name__})."
        ) from error


def require_gensim(name: str) -> None:
    """Raise `ScoringError` naming the file or space `name` unless gensim is installed."""
    if not find_spec("gensim"):
        raise ScoringError(
            f"{name} needs gensim. Install it by running tools/install_gensim.py, from Bisociate's "
            "source, with this Python. GloVe, word2vec and fastText .vec files need no gensim."
        )


def _read_entries(path: Path) -> VectorEntries:
    with DECOMPRESSORS.get(path.suffix.lower(), open)(path, "rb") as file:
        prefix = file.read(4096)
        file.seek(0)
        if prefix.startswith(b"\x1f\x8b"):
            raise ScoringError(f"{path.name} is compressed. Unpack it, or end its name in .gz.")
        if path.suffix in PICKLE_SUFFIXES or prefix.startswith(FASTTEXT_MAGIC):
            yield from _read_gensim_model(path)
        elif _is_word2vec_binary(prefix):
            yield from _read_binary(file, path.name)
        else:
            yield from read_text_vectors(file, path.name)


def _read_gensim_model(path: Path) -> VectorEntries:
    require_gensim(path.name)
    from gensim import models, utils

    if path.suffix in PICKLE_SUFFIXES:  # Unpickling executes code, so only these suffixes allow it.
        model = utils.SaveLoad.load(str(path), mmap="r")
        table = getattr(model, "wv", model)
    else:
        table = models.fasttext.load_facebook_vectors(str(path))
    return zip(map(str, table.index_to_key), table.vectors, strict=False)


def _is_header(line: bytes) -> bool:
    fields = line.split()
    return len(fields) == 2 and all(field.isdigit() for field in fields)


def _is_word2vec_binary(prefix: bytes) -> bool:
    """Detect the binary format. Text files share its header, but continue with digits."""
    header, _, rest = prefix.partition(b"\n")
    if not _is_header(header):
        return False
    values = rest.partition(b" ")[2][: 2 * int(header.split()[1])]
    return bool(values.translate(None, b"0123456789+-.eEnaif \r\n"))


def _read_binary(file: BinaryIO, name: str) -> VectorEntries:
    """Yield entries stored as a word, a space and floats. Some writers append a newline."""
    expected_count, dimensions = map(int, file.readline().split())
    for count in range(expected_count):
        word = bytearray()
        while (byte := file.read(1)) not in (b" ", b""):
            word += byte
        values = file.read(4 * dimensions)
        if len(values) < 4 * dimensions:
            raise _make_truncation_error(name, count, expected_count)
        yield word.lstrip(b"\n").decode(errors="replace"), np.frombuffer(values, "<f4")


def read_text_vectors(lines: Iterator[bytes], name: str) -> VectorEntries:
    """Yield one entry per line, split from the right: some GloVe 840B words contain spaces."""
    first_line = next(lines, b"").removeprefix(b"\xef\xbb\xbf")
    if _is_header(first_line):
        expected_count, dimensions = map(int, first_line.split())
    else:
        expected_count, dimensions = 0, len(first_line.split()) - 1
        lines = chain([first_line], lines)
    if dimensions < 2:
        raise ScoringError(f"{name} does not start with a word and its vector.")
    count = 0
    for count, line in enumerate(filter(bytes.strip, lines), 1):
        try:
            word, *values = line.rsplit(None, dimensions)
            vector = np.array(values, dtype=np.float32).reshape(dimensions)
        except ValueError:
            raise ScoringError(
                f"Entry {count:,} of {name} is not a word and {dimensions} numbers."
            ) from None
        yield word.decode(errors="replace"), vector
    if count < expected_count:
        raise _make_truncation_error(name, count, expected_count)


def _make_truncation_error(name: str, count: int, expected_count: int) -> ScoringError:
    return ScoringError(f"{name} is truncated: it has {count:,} of its {expected_count:,} words.")
