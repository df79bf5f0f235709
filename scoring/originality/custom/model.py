"""Save and load a trained model: `model.json` for settings and `model.npz` for arrays."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from scoring.errors import ScoringError
from scoring.metrics import Array
from scoring.originality.arrays import flatten_record, restore_record
from scoring.originality.custom.features import FeatureConfig, Features
from scoring.originality.custom.predictors import PREDICTORS, Predictor, Scaler
from scoring.originality.normalisation import get_object_key

# Increment when older code would misread the files. A model without the key is version 1.
FORMAT_VERSION = 1


@dataclass(frozen=True)
class ObjectModel:
    """The model for one object."""

    name: str
    english_name: str
    all_features: Features
    scaler: Scaler
    predictor: Predictor

    def predict(
        self, config: FeatureConfig, texts: list[str], vectors: Array, english: Sequence[str]
    ) -> Array:
        """Return a rating for each of the cleaned `texts`.

        Response frequencies come from the training file, so no score depends on the scored file.
        """
        cosines = vectors @ self.all_features.vectors.T
        rows = {frozenset(text.split()): row for row, text in enumerate(self.all_features.texts)}
        frequencies = np.ones(len(texts))
        for row, text in enumerate(texts):
            match = rows.get(frozenset(text.split()))
            if match is None and cosines[row].max() > config.merge_cosine:
                match = int(cosines[row].argmax())
            if match is not None:
                frequencies[row] = self.all_features.extras[match, 0]
        extras = config.compute_extras(texts, frequencies, self.english_name, english)
        features = Features(np.array(texts), vectors, extras)
        return self.predictor.predict(self.scaler.apply(features))


@dataclass(frozen=True)
class CustomModel:
    """The models of all objects, with the settings that they share."""

    config: FeatureConfig
    digest: str
    objects: dict[str, ObjectModel]  # Keyed by `get_object_key`.


def save_model(directory: Path, config: FeatureConfig, models: Sequence[ObjectModel]) -> None:
    """Write model.npz and model.json to `directory`."""
    arrays: dict[str, Any] = {}
    for i, model in enumerate(models):
        parts = {"seen": model.all_features, "scaling": model.scaler, "predictor": model.predictor}
        for key, part in parts.items():
            arrays |= flatten_record(f"{i}.{key}", part)
    np.savez_compressed(directory / "model.npz", allow_pickle=False, **arrays)
    metadata = {
        "format_version": FORMAT_VERSION,
        "recipe": asdict(config),
        "space": config.space.identity,
        "arrays": _hash_arrays(directory),
        "objects": [
            {"name": m.name, "english_name": m.english_name, "kind": type(m.predictor).__name__}
            for m in models
        ],
    }
    (directory / "model.json").write_text(json.dumps(metadata, indent=2) + "\n", "utf-8")


def load_model(directory: Path) -> CustomModel:
    """Load the model in `directory`.

    Raise `ScoringError` if it is corrupt, has a newer format version, or its space has changed.
    """
    try:
        metadata = json.loads((directory / "model.json").read_text("utf-8"))
        if (version := metadata.get("format_version", 1)) > FORMAT_VERSION:
            raise ScoringError(
                f"The model in {directory} has format version {version}, but this Bisociate reads "
                f"up to version {FORMAT_VERSION}. Upgrade Bisociate, or train the model again."
            )
        config, identity = FeatureConfig(**metadata["recipe"]), metadata["space"]
        if metadata["arrays"] != _hash_arrays(directory):
            raise ValueError("model.npz does not match the digest in model.json")
        with np.load(directory / "model.npz", allow_pickle=False) as arrays:
            objects = {
                get_object_key(entry["name"]): ObjectModel(
                    entry["name"],
                    entry["english_name"],
                    restore_record(f"{i}.seen", Features, arrays),
                    restore_record(f"{i}.scaling", Scaler, arrays),
                    restore_record(f"{i}.predictor", PREDICTORS[entry["kind"]], arrays),
                )
                for i, entry in enumerate(metadata["objects"])
            }
    except (OSError, ValueError, KeyError, TypeError, AttributeError, BadZipFile) as error:
        raise ScoringError(
            f"{directory} does not contain an intact model from `bisociate train`: {error}."
        ) from error
    if config.space.identity != identity:
        raise ScoringError(
            f"The model was trained in the space {identity}, but {config.space_name} is now "
            f"{config.space.identity}. Restore that space, or train again."
        )
    return CustomModel(config, metadata["arrays"][:12], objects)


def _hash_arrays(directory: Path) -> str:
    return hashlib.sha256((directory / "model.npz").read_bytes()).hexdigest()
