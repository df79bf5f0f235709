"""Spaces from a sentence-transformers model, on the Hugging Face hub or in a directory."""

import os
import threading
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from scoring.errors import ScoringError
from scoring.metrics import Array
from scoring.spaces.cache import get_or_build_entry, hash_files
from scoring.spaces.encoders import EncodeFunction, Encoder, open_encoder_space
from scoring.spaces.space import Space
from scoring.words import get_reference_vocabulary

PREFIX = "st:"
CONFIG_FILES = ("modules.json", "config.json")  # Every model has one of them.


def is_model_directory(name: str) -> bool:
    """Return whether `name` is a model directory. Unlike pathlib, accept any string."""
    path = os.path.expanduser(name)  # noqa: PTH111
    return bool(name) and any(os.path.isfile(f"{path}/{file}") for file in CONFIG_FILES)  # noqa: PTH113


def open_space(name: str) -> Space:
    """Open the model `name`, identified by its hub revision or the digest of its files."""
    model = name.removeprefix(PREFIX)
    if find_spec("sentence_transformers") is None:
        raise ScoringError(
            f"“{name}” is not a vector file, and a sentence-transformers model needs an extra: "
            "in Bisociate's directory, run pip install '.[sentence-transformers]'."
        )
    if is_model_directory(model):
        directory = Path(model).expanduser().resolve()
        files = sorted(path for path in directory.rglob("*") if _is_model_file(path, directory))
        model, revision = str(directory), None
        identity = f"{PREFIX}{directory.name[:150]}@{hash_files(files)[:12]}"
    else:
        model = model if "/" in model else f"sentence-transformers/{model}"
        revision = _pin_revision(model)
        identity = f"{PREFIX}{model[:150]}@{revision[:12]}"
    encoder = Encoder(lambda: _create_encode_function(model, revision))
    return open_encoder_space(name, identity, encoder)


def _is_model_file(path: Path, root: Path) -> bool:
    return path.is_file() and not any(part[0] == "." for part in path.relative_to(root).parts)


def _pin_revision(model: str) -> str:
    """Return the hub revision of `model` at first use, so that later uploads change no score."""

    def write_revision(directory: Path) -> None:
        from huggingface_hub import hf_hub_download

        for file in CONFIG_FILES:
            try:
                snapshot = Path(hf_hub_download(model, file)).parent
            except Exception as error:  # The error types depend on the hub's HTTP library.
                cause = error
            else:
                (directory / "revision.txt").write_text(snapshot.name)
                return
        raise _make_load_error(model, cause) from cause

    return (get_or_build_entry("revision", write_revision, model) / "revision.txt").read_text()


def _create_encode_function(model: str, revision: str | None) -> EncodeFunction:
    transformer = _load_transformer(model, revision)
    vocabulary = set(get_reference_vocabulary())
    lock = threading.Lock()  # The tokenizer is not thread-safe.

    def encode(texts: Sequence[str]) -> Array:
        # PyTorch's rounding depends on the batch. The vocabulary is embedded once and cached; any
        # other text is encoded alone, so that its vector is reproducible.
        batch_size = 128 if vocabulary.issuperset(texts) else 1
        with lock:
            return transformer.encode(list(texts), batch_size=batch_size, show_progress_bar=False)

    return encode


def _load_transformer(model: str, revision: str | None) -> Any:
    """Load `model`. Only the first call for a `revision` uses the network, to download it."""
    from sentence_transformers import SentenceTransformer

    def download(directory: Path) -> None:
        SentenceTransformer(model, revision=revision).save(str(directory), create_model_card=False)

    try:
        path = get_or_build_entry("model", download, model, revision) if revision else model
        return SentenceTransformer(str(path), local_files_only=True)
    except ScoringError:
        raise
    except Exception as error:  # The hub, transformers and PyTorch share no exception class.
        raise _make_load_error(model, error) from error


def _make_load_error(model: str, error: Exception) -> ScoringError:
    return ScoringError(
        f"Could not load “{model}” ({type(error).__name__}): it is neither a vector file nor a "
        "sentence-transformers model that can be reached. Check the name, and the connection."
    )
