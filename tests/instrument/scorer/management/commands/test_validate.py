"""The `validate` command."""

import json

import pytest
from django.core.management import CommandError, call_command

from scoring.statistics import bootstrap


def test_validate_rat_writes_figures_and_report_without_database(
    space, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr(bootstrap, "RESAMPLE_COUNT", 100)
    call_command("validate", "rat", "--seed", "3", "-o", str(tmp_path / "new"))
    figures = json.loads((tmp_path / "new" / "figures.json").read_text())
    assert (figures["space"], figures["seed"], figures["items"]) == (space.identity, 3, 144)
    assert figures["h2"]["pearson"]["n"] == 140
    assert figures["h3"]["mean"]["value"] == pytest.approx(0.324, abs=0.005)
    assert figures["h3"]["chance"]["random_word"]["level"]["value"] == pytest.approx(
        0.052, abs=0.01
    )
    assert "0.356" in (tmp_path / "new" / "report.html").read_text(encoding="utf-8")
    captured = capsys.readouterr()
    assert "report.html" in captured.out
    assert "Scoring rat answers" in captured.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing"], "invalid choice"),
        (["rat", "--space", "nowhere"], "Unknown space"),
        (["rat", "--seed", "-1"], "must be from 0"),
        (["humans"], "--data"),
        (["humans", "--data", "nowhere"], "neither clues.csv nor dat_words.csv"),
        (["sensitivity", "--data", "nowhere"], "Cannot read"),
        (["judges", "--judge", "model"], "MODEL URL"),
        (["judges", "--judge", "model", "no-address"], "must look like"),
        (["judges", "--judge", "model", "http://127.0.0.1:port/v1"], "must look like"),
        (["judges", "--judge", "model", "a", "--judge", "model", "b"], "same model name"),
        (["judges", "--judge", "model", "a", "--repeats", "0"], "must be from 1"),
    ],
)
def test_validate_rejects_invalid_arguments_without_output(arguments, message, tmp_path):
    with pytest.raises(CommandError, match=message):
        call_command("validate", *arguments, "-o", str(tmp_path))
    assert not list(tmp_path.iterdir())


def test_validate_rejects_file_as_output_directory(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(CommandError, match="Cannot create the directory"):
        call_command("validate", "orthogonality", "-o", str(tmp_path / "file"))
