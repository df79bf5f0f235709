import csv
import io
import json
import shutil
from itertools import product

import numpy as np
import pytest
from django.core.management import CommandError, call_command

from scoring.errors import ScoringError
from scoring.originality.custom import evaluation
from scoring.originality.custom.features import FeatureConfig
from scoring.originality.custom.methods import METHODS
from scoring.originality.custom.model import ObjectModel, load_model, save_model
from scoring.originality.custom.predictors import Scaler
from scoring.originality.custom.ratings import RatedObject
from scoring.tasks.aut.trained import UNTRAINED, UNTRANSLATED, TrainedUses
from scoring.tasks.base import Answer

NOUNS = "huis muur schuur toren brug kerk school garage kasteel straat tuin dak oven trap".split()  # noqa: SIM905
VERBS = {"bouwen": 1, "schilderen": 3, "betoveren": 5}
CONFIG = FeatureConfig("nl", "minilm")


def run_command(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output, stderr=io.StringIO())
    return output.getvalue()


@pytest.fixture(scope="module")
def ratings(tmp_path_factory):
    """Write a ratings file in which the verb determines the rating."""
    rows = [
        f"baksteen,{noun} {verb},wall,{rating},{rating - (noun == 'huis')}"
        for noun, (verb, rating) in product(NOUNS, VERBS.items())
    ]
    path = tmp_path_factory.mktemp("ratings") / "ratings.csv"
    rows = ["object,response,english,rater1,rater2", *rows, "<b>vork,kam,comb,3,3"]
    path.write_text("\n".join(rows))
    return path


@pytest.fixture(scope="module")
def model_directory(ratings, wordnet_directory):
    directory = ratings.parent / "model"
    options = ["--wordnet", wordnet_directory, "--translations", "english"]
    options += ["--object", "baksteen=brick", "--object", "<b>vork=wall"]
    run_command("train", ratings, "-o", directory, "--language", "nl", *options)
    return directory


def test_report_contains_methods_agreement_and_charts(model_directory):
    figures = json.loads((model_directory / "figures.json").read_text())["objects"]["baksteen"]
    assert list(figures["methods"]) == [method.name for method in METHODS]
    assert (figures["distinct_responses"], figures["test_responses"]) == (42, 13)
    assert figures["methods"][figures["best"]]["r2_test"] > 0.7
    assert figures["agreement"]["pairs"][0]["r"] > 0.9
    page = (model_directory / "report.html").read_text("utf-8")
    assert page.count("<img") == 4
    assert "split by rating (leaking)" in page
    assert "&lt;b&gt;vork&#39; has no model" in page


def test_score_command_uses_trained_model(model_directory, tmp_path):
    (tmp_path / "new.csv").write_text(
        "id,object,response,english\n"
        "1,baksteen,Een molen bouwen,mill\n1,baksteen,molen betoveren,mill\n"
        "1,baksteen,sdfkjh,x\n1,baksteen,molen,\n1,lepel,kam,comb"
    )
    output = run_command("score", tmp_path / "new.csv", "--model", model_directory)
    usual, unusual, gibberish, untranslated, spoon = csv.DictReader(io.StringIO(output))
    assert float(usual["originality"]) < 2 < 4 < float(unusual["originality"])
    assert (usual["fluency"], usual["model"]) == ("2", load_model(model_directory).digest)
    assert (gibberish["originality"], untranslated["problem"]) == ("", UNTRANSLATED)
    assert (spoon["problem"], spoon["fluency"]) == (UNTRAINED, "")


def test_train_command_never_overwrites_model(ratings, model_directory):
    with pytest.raises(CommandError, match="already holds a model"):
        run_command("train", ratings, "-o", model_directory, "--language", "nl")


@pytest.mark.parametrize(("name", "message"), [("<b>vork", "takes 30"), ("lepel", "no object")])
def test_train_command_rejects_object_without_enough_ratings(ratings, tmp_path, name, message):
    with pytest.raises(CommandError, match=message):
        run_command("train", ratings, "-o", tmp_path, "--language", "nl", "--object", name)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"space": "other"}, "trained in the space"),
        ({"arrays": "other"}, "intact"),
        ({"format_version": "other"}, "intact"),
        ({"format_version": 2}, "format version 2.*up to version 1"),
    ],
)
def test_load_model_rejects_invalid_metadata(model_directory, tmp_path, change, message):
    shutil.copytree(model_directory, tmp_path, dirs_exist_ok=True)
    metadata = json.loads((tmp_path / "model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(metadata | change))
    with pytest.raises(ScoringError, match=message):
        TrainedUses(tmp_path)


def test_load_model_reads_unversioned_model_as_version_1(model_directory, tmp_path):
    shutil.copytree(model_directory, tmp_path, dirs_exist_ok=True)
    metadata = json.loads((tmp_path / "model.json").read_text())
    assert metadata.pop("format_version") == 1
    (tmp_path / "model.json").write_text(json.dumps(metadata))
    assert load_model(tmp_path).digest == load_model(model_directory).digest


@pytest.fixture(scope="module")
def noise_dataset():
    """Create random ratings, with each response repeated, which only memorisation predicts."""
    texts = [f"{noun} {verb}" for noun, verb in product(NOUNS, VERBS)]
    values = np.random.default_rng(0).uniform(1, 5, (len(texts), 1))
    source = RatedObject("brick", texts * 4, [""] * len(texts) * 4, np.tile(values, (4, 1)), ["r"])
    return evaluation.build_dataset(source, source.responses, "brick", CONFIG)


def test_only_split_by_rating_rewards_memorisation(noise_dataset, monkeypatch):
    monkeypatch.setattr(evaluation, "METHODS", METHODS[-1:])
    [result] = evaluation.evaluate_methods(noise_dataset, 0, print).results
    assert result.metrics["r2_test"] < 0.2
    assert result.metrics["r2_leaking"] > 0.6


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
def test_saved_model_reproduces_training_predictions(noise_dataset, tmp_path, method):
    scaler = Scaler.fit(noise_dataset.features)
    features = scaler.apply(noise_dataset.features)
    params = {name: values[0] for name, values in method.grid.items()}
    predictor, _ = method.fit(features, noise_dataset.means, np.ones(len(features)), **params)
    model = ObjectModel("brick", "brick", noise_dataset.all_features, scaler, predictor)
    save_model(tmp_path, CONFIG, [model])
    result = TrainedUses(tmp_path).score(Answer(["brick"], features.texts.tolist()), CONFIG.space)
    expected = predictor.predict(features).clip(1, 5)
    assert [idea["originality"] for idea in result.words] == pytest.approx(expected, abs=1e-4)
