"""Train a model from ratings, and write it with its report to a directory."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from scoring.errors import ScoringError
from scoring.originality.custom.evaluation import Dataset, build_dataset, evaluate_methods
from scoring.originality.custom.features import FeatureConfig
from scoring.originality.custom.model import save_model
from scoring.originality.custom.ratings import RatedObject
from scoring.originality.custom.report import build_report
from scoring.originality.custom.wordnet import INSTALL_HINT
from scoring.originality.normalisation import get_object_key
from scoring.reports import Report, write_report

MIN_RESPONSES = 30
MAX_RESPONSES = 15_000  # Per object. Kernel ridge needs memory quadratic in this number.


def train_model(
    rated_objects: Sequence[RatedObject],
    config: FeatureConfig,
    directory: Path,
    *,
    objects: Mapping[str, str],
    seed: int = 0,
    progress: Callable[[str], object] = lambda message: None,
) -> Report:
    """Train a model for each object, write it to `directory`, and return the saved report.

    A non-empty `objects` selects the objects to train, and maps each to its English name or "".
    Raise `ScoringError` if `directory` has a model or no object has enough ratings.
    """
    _create_output_directory(directory)
    english_names = {get_object_key(name): english for name, english in objects.items()}
    for name in objects:
        if get_object_key(name) not in {get_object_key(source.name) for source in rated_objects}:
            names = ", ".join(source.name for source in rated_objects)
            raise ScoringError(f"The file has no object '{name}'. It has: {names}.")

    notes = [] if config.wordnet else [f"WordNet was not used: see --wordnet. {INSTALL_HINT}"]
    datasets = []
    for source in rated_objects:
        key = get_object_key(source.name)
        if objects and key not in english_names:
            continue
        progress(f"{source.name}: features")
        dataset = _build_valid_dataset(source, english_names.get(key) or source.name, config)
        if len(dataset.means) < MIN_RESPONSES or dataset.means.std() < 1e-9:
            notes.append(
                f"'{source.name}' has no model: that takes {MIN_RESPONSES} distinct rated "
                f"responses with differing ratings, and it has {len(dataset.means)} responses."
            )
        else:
            datasets.append(dataset)
    if not datasets:
        raise ScoringError(notes[-1] if rated_objects else "The file has no responses.")
    for note in notes:
        progress(note)

    evaluations = [evaluate_methods(dataset, seed, progress) for dataset in datasets]
    report = build_report(evaluations, config, seed, notes)
    write_report(report, directory)
    try:
        save_model(directory, config, [evaluation.fit_final_model() for evaluation in evaluations])
    except OSError as error:
        raise ScoringError(f"Cannot save the model in {directory}: {error.strerror}.") from error
    return report


def _create_output_directory(directory: Path) -> None:
    """Create `directory`, and check that it is writable before the slow training starts.

    An existing model is never replaced, since published scores may depend on it.
    """
    if (directory / "model.json").exists():
        raise ScoringError(f"{directory} already holds a model. Give -o another directory.")
    try:
        directory.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
    except OSError as error:
        raise ScoringError(f"Cannot write to {directory}: {error.strerror}.") from error


def _build_valid_dataset(source: RatedObject, english_name: str, config: FeatureConfig) -> Dataset:
    """Build the dataset of `source`. Raise `ScoringError` if `config` cannot represent it."""
    if config.wordnet and not config.wordnet.get_senses(english_name.casefold()):
        raise ScoringError(
            f"WordNet has no noun '{english_name}'. Give the object's English name, "
            f"as in --object '{source.name}=brick'."
        )
    texts = [config.clean_text(response) for response in source.responses]
    if len(set(texts)) > MAX_RESPONSES:
        raise ScoringError(
            f"'{source.name}' has over {MAX_RESPONSES:,} distinct responses. Train on a sample."
        )
    dataset = build_dataset(source, texts, english_name, config)
    if dataset.all_features.vectors.any(axis=1).mean() < 0.5:
        raise ScoringError(
            f"Most responses for '{source.name}' have no vector in {config.space_name}. "
            "Choose a space for their language."
        )
    return dataset
