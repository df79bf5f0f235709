"""NumPy inference for a fine-tuned BERT encoder that rates an idea for an object."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from scoring.matmul import create_multiplier
from scoring.metrics import Array
from scoring.spaces.encoders import batch_by_length

MAX_TOKENS = 64
TOKENS_PER_BATCH = 512
HEAD_SIZE = 32
STEPS_PER_SD = 16  # Weights rounded to this grid compress to about six bits.


def format_input(object_name: str, content_text: str) -> str:
    return f"{object_name}: {content_text}"


def quantise_weights(weights: Mapping[str, Array]) -> dict[str, Any]:
    """Return `weights` with each large matrix as int8 and a step per row, for storage only."""
    arrays: dict[str, Any] = {}
    for name, matrix in weights.items():
        if matrix.ndim == 2 and len(matrix) > MAX_TOKENS:
            step = np.maximum(matrix.std(axis=1) / STEPS_PER_SD, abs(matrix).max(axis=1) / 127)
            arrays[f"{name}.step"] = step[:, None]
            matrix = np.round(matrix / step[:, None]).astype(np.int8)
        arrays[name] = matrix
    return arrays


class Network:
    """A BERT encoder with a linear `head`. Weights are named as in transformers' `BertModel`."""

    def __init__(self, arrays: Mapping[str, Any], tokenizer: str) -> None:
        self._weights = {
            name: array * arrays.get(f"{name}.step", np.float32(1))
            for name, array in arrays.items()
            if not name.endswith(".step")
        }
        self._multipliers = {
            name: create_multiplier(self._weights.pop(name))
            for name in arrays
            if name.endswith(".weight") and arrays[name].ndim == 2 and "embeddings" not in name
        }
        self._layer_count = sum(name.endswith("query.weight") for name in arrays)
        self._tokenizer = Tokenizer.from_str(tokenizer)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def predict(self, texts: Sequence[str]) -> tuple[Array, Array]:
        """Return each text's rating, and the log odds that it is nonsense."""
        outputs = np.empty((len(texts), 2))
        for rows, ids in batch_by_length(self._tokenizer, texts, TOKENS_PER_BATCH):
            outputs[rows] = self._apply_dense("head", self._encode_tokens(ids))
        return outputs[:, 0], outputs[:, 1]

    def _encode_tokens(self, ids: NDArray[Any]) -> Array:
        batch_size, length = ids.shape
        x = self._weights["embeddings.word_embeddings.weight"][ids]
        x += self._weights["embeddings.position_embeddings.weight"][:length]
        x += self._weights["embeddings.token_type_embeddings.weight"][0]
        x = self._apply_layer_norm("embeddings", x.reshape(batch_size * length, -1))
        for index in range(self._layer_count):
            layer = f"encoder.layer.{index}"
            attended = self._apply_attention(f"{layer}.attention", x, batch_size)
            x = self._apply_layer_norm(f"{layer}.attention.output", x + attended)
            hidden = _apply_gelu(self._apply_dense(f"{layer}.intermediate.dense", x))
            output = self._apply_dense(f"{layer}.output.dense", hidden)
            x = self._apply_layer_norm(f"{layer}.output", x + output)
        return x.reshape(batch_size, length, -1).mean(axis=1, dtype=np.float64)

    def _apply_attention(self, name: str, x: Array, batch_size: int) -> Array:
        shape = (batch_size, len(x) // batch_size, -1, HEAD_SIZE)
        query, key, value = (
            self._apply_dense(f"{name}.self.{part}", x).reshape(shape).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(2, 3) / HEAD_SIZE**0.5
        scores = np.exp(scores - scores.max(axis=-1, keepdims=True))
        context = scores / scores.sum(axis=-1, keepdims=True) @ value
        return self._apply_dense(f"{name}.output.dense", context.swapaxes(1, 2).reshape(x.shape))

    def _apply_dense(self, name: str, x: NDArray[Any]) -> NDArray[Any]:
        x = self._multipliers[f"{name}.weight"](x)
        x += self._weights[f"{name}.bias"]
        return x

    def _apply_layer_norm(self, name: str, x: Array) -> Array:
        x -= x.mean(axis=1, keepdims=True)
        x /= np.sqrt(np.square(x).mean(axis=1, keepdims=True) + 1e-12)
        x *= self._weights[f"{name}.LayerNorm.weight"]
        x += self._weights[f"{name}.LayerNorm.bias"]
        return x


def _apply_gelu(x: Array) -> Array:
    """Return 0.5 x (1 + tanh(0.798 (x + 0.0447 x³))), with one allocation: `x` is large."""
    gate = np.square(x)
    gate *= 0.044715 * 0.7978845608
    gate += 0.7978845608
    gate *= x
    np.tanh(gate, out=gate)
    gate += 1
    gate *= x
    gate *= 0.5
    return gate
