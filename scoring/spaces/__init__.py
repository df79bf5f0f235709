"""Load an embedding space by name. docs/spaces.md describes each kind."""

import os
import re
import threading
from collections.abc import Callable
from contextlib import suppress

from scoring.errors import ScoringError
from scoring.spaces import (
    associative,
    gensim_data,
    glove_840b,
    minilm,
    openai_service,
    sentence_models,
    vector_files,
)
from scoring.spaces.integrity import CorruptSpaceError
from scoring.spaces.space import Space
from scoring.spaces.vector_formats import FILE_SUFFIXES

__all__ = [
    "DEFAULT_SPACE",
    "SPACE_KINDS",
    "Space",
    "find_opener",
    "list_corrupt_spaces",
    "load_space",
    "reload_corrupt_spaces",
]

DEFAULT_SPACE = associative.NAME
SPACE_KINDS = {
    associative.NAME: "the default: what English words bring to mind, on this machine",
    minilm.NAME: "all-MiniLM-L6-v2, a sentence model, on this machine",
    glove_840b.NAME: "the official DAT vectors and dictionary: a 2 GB download",
    "PATH": "a GloVe, word2vec, fastText or gensim file",
    f"{sentence_models.PREFIX}MODEL": "a sentence-transformers model, by hub name or directory",
    f"{openai_service.PREFIX}MODEL": "an OpenAI-compatible endpoint, to which words are sent",
    **{name: gensim_data.describe_model(name) for name in gensim_data.NAMES},
}

_loaded_spaces: dict[str, Space] = {}
_locks: dict[str, threading.Lock] = {}


def load_space(name: str | os.PathLike[str] = DEFAULT_SPACE) -> Space:
    """Return the space `name`, prepared on first use and then shared by the whole process."""
    name = os.fspath(name)
    if name not in _loaded_spaces:
        open_space = find_opener(name)
        # One lock per name: preparing one space does not block the others.
        with _locks.setdefault(name, threading.Lock()):
            if name not in _loaded_spaces:
                _loaded_spaces[name] = open_space(name)
    return _loaded_spaces[name]


def list_corrupt_spaces() -> list[str]:
    """Return the names of the loaded spaces whose vectors are corrupt."""
    spaces = dict(_loaded_spaces)
    for space in spaces.values():
        with suppress(CorruptSpaceError):
            space.guard.check_file()
    return [name for name, space in spaces.items() if space.guard.is_corrupt]


def reload_corrupt_spaces() -> None:
    """Replace each loaded space whose vectors are corrupt, which rebuilds its cache entry.

    Until then, `load_space` returns the corrupt space, so callers fail instead of blocking.
    """
    for name in list_corrupt_spaces():
        _loaded_spaces[name] = find_opener(name)(name)


def find_opener(name: str) -> Callable[[str], Space]:
    """Return the function that opens the space `name`, without using the network.

    Raise `ScoringError` if `name` matches no kind of space.
    """
    path = os.path.expanduser(name)  # noqa: PTH111 (pathlib raises for an unknown user)
    if name == associative.NAME:
        return associative.open_space
    if name == minilm.NAME:
        return minilm.open_space
    if name == glove_840b.NAME:
        return glove_840b.open_space
    if name in gensim_data.NAMES:
        return gensim_data.open_space
    if name.startswith(openai_service.PREFIX):
        return openai_service.open_space
    if os.path.isfile(path):  # noqa: PTH113 (pathlib raises for a name that is too long)
        return vector_files.open_space
    is_hub_name = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) and not name.endswith(FILE_SUFFIXES)
    if (
        name.startswith(sentence_models.PREFIX)
        or is_hub_name
        or sentence_models.is_model_directory(name)
    ):
        return sentence_models.open_space
    raise ScoringError(
        f"Unknown space “{name[:200]}”: there is no such file, and `bisociate spaces` lists no "
        f"such name. Name a sentence-transformers model as {sentence_models.PREFIX}MODEL."
    )
