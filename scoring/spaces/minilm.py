"""The `minilm` space: all-MiniLM-L6-v2 on ONNX Runtime, mean-pooled."""

import hashlib
import shutil
import sys
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from scoring.errors import ScoringError
from scoring.matmul import create_session, create_session_options
from scoring.metrics import Array
from scoring.spaces.cache import get_cache_directory, get_or_build_entry
from scoring.spaces.encoders import EncodeFunction, Encoder, batch_by_length, open_encoder_space
from scoring.spaces.space import Space

NAME = "minilm"
REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
DIGESTS = {
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    "onnx/model.onnx": "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
}
DIMENSIONS = 384
MAX_TOKENS = 256  # The model's own limit.
TOKENS_PER_BATCH = 1024  # Bounds the memory that ONNX Runtime allocates and retains.


class MiniLM(Encoder):
    """The encoder for the model files in `directory`."""

    def __init__(self, directory: Path) -> None:
        super().__init__(lambda: _load_model(directory, self._tokenizer))
        self._directory = directory

    def has(self, text: str) -> bool:
        """Return False for emoji and unknown scripts, which would all share one vector."""
        return text.isascii() or bool(set(self._tokenizer.encode(text).tokens[1:-1]) - {"[UNK]"})

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(self._directory / "tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.enable_truncation(MAX_TOKENS)
        return tokenizer


def open_space(name: str) -> Space:
    """Open the space. Models of originality use it without ever needing its whole vocabulary."""
    return open_encoder_space(name, f"{NAME}@{REVISION[:12]}", load_encoder(), is_lazy=True)


def load_encoder() -> MiniLM:
    """Return the encoder that the process shares, downloading the model unless it is cached."""
    return _get_encoder(get_or_build_entry(f"minilm-{REVISION[:12]}", _download_model))


@cache
def _get_encoder(directory: Path) -> MiniLM:
    return MiniLM(directory)


def _download_model(directory: Path) -> None:
    from huggingface_hub import hf_hub_download

    print(f"Downloading {REPOSITORY} (90 MB), once.", file=sys.stderr)
    for file, digest in DIGESTS.items():
        try:
            path = hf_hub_download(REPOSITORY, file, revision=REVISION, local_dir=directory)
        except Exception as error:  # The error types depend on the hub's HTTP library.
            raise ScoringError(
                f"The model {REPOSITORY} is missing, and could not be downloaded from Hugging Face "
                f"({type(error).__name__}). Connect to the internet once, or run `bisociate spaces "
                f"{NAME}` on a connected machine and copy its cache to {get_cache_directory()}."
            ) from error
        if hashlib.sha256(Path(path).read_bytes()).hexdigest() != digest:
            raise ScoringError(f"The download of {file} from {REPOSITORY} is corrupt. Try again.")
    shutil.rmtree(directory / ".cache", ignore_errors=True)


def _load_model(directory: Path, tokenizer: Tokenizer) -> EncodeFunction:
    session = create_session(str(directory / "onnx/model.onnx"), create_session_options())

    def encode(texts: Sequence[str]) -> Array:
        vectors = np.empty((len(texts), DIMENSIONS))
        for rows, ids in batch_by_length(tokenizer, texts, TOKENS_PER_BATCH):
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
            inputs["token_type_ids"] = np.zeros_like(ids)
            vectors[rows] = session.run(None, inputs)[0].mean(axis=1, dtype=np.float64)
        return vectors

    return encode
