"""The `score` command."""

import csv
import io
import os
import subprocess
import sys

import pytest
from django.core.management import CommandError, call_command

from scoring.tables import read_table

pytestmark = pytest.mark.usefixtures("space")


@pytest.fixture
def input_path(tmp_path):
    path = tmp_path / "answers.csv"
    text = "id;Cue 1;Cue 2;Cue 3;Response\n007;cottage;swiss;cake;cheese\n=é;a;b;c;NA\n"
    path.write_text(text, encoding="cp1252")
    return path


def test_score_prints_utf8_csv_and_summary_without_database(input_path, tmp_path):
    home = tmp_path / "home"
    process = subprocess.run(
        [sys.executable, "-m", "instrument.cli", "score", input_path, "--task", "rat"],
        env=os.environ
        | {
            "BISOCIATE_HOME": str(home),
            "DJANGO_SETTINGS_MODULE": "instrument.settings",
            "PYTHONIOENCODING": "ascii",
        },
        capture_output=True,
        check=True,
    )
    rows = list(csv.DictReader(io.StringIO(process.stdout.decode())))
    assert [(row["id"], row["Response"], row["correct"]) for row in rows] == [
        ("007", "cheese", "TRUE"),
        ("'=é", "NA", ""),
    ]
    [summary] = process.stderr.decode().splitlines()
    assert summary.startswith("1 scored, 1 refused (the column 'problem' says why).")
    assert not list(home.glob("*.sqlite3"))


@pytest.mark.parametrize("name", ["out.csv", "out.tsv", "out.xlsx"])
def test_score_infers_format_from_output_extension(input_path, name):
    output = input_path.with_name(name)
    call_command("score", input_path, task="rat", output=output)
    table = read_table(output)
    assert (table.get_column("id")[0], table.get_column("correct")[0].lower()) == ("007", "true")


def test_score_passes_layout_options_and_writes_one_row_per_person(tmp_path):
    source, output = tmp_path / "survey.csv", tmp_path / "out.csv"
    source.write_text("id,arm,Q1,Q2\na,x,cheese,ice\nb,x,skip,\nc,y,cheese,ice\n")
    options = ["--item", "1=Q1", "--ideas", "cream/skate/water=Q2", "--where", "arm=x"]
    options += ["--recode", "1=cottage/swiss/cake", "--missing", "skip", "--blank-is-answer"]
    call_command("score", source, *options, "--per-person", task="rat", output=output)
    table = read_table(output)
    assert table.get_column("id") == ["a", "b"]
    assert table.get_column("correct") == ["2", "0"]
    assert table.get_column("scored_count") == ["2", "1"]


def test_score_never_overwrites_input(input_path):
    original_bytes = input_path.read_bytes()
    hard_link = input_path.with_name("link.csv")
    hard_link.hardlink_to(input_path)
    for output in (input_path, hard_link):
        with pytest.raises(CommandError, match="overwrite the input"):
            call_command("score", input_path, task="rat", output=output)
    assert input_path.read_bytes() == original_bytes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "bridge"}, "no column 'target1'"),
        ({"task": "rats"}, "Unknown task"),
        ({}, "--task"),
        ({"task": "rat", "space": "nowhere"}, "Unknown space"),
    ],
)
def test_score_reports_invalid_options_in_one_line_without_output(input_path, options, message):
    with pytest.raises(CommandError, match=message) as error:
        call_command("score", input_path, output=input_path.with_name("out.csv"), **options)
    assert "\n" not in str(error.value)
    assert list(input_path.parent.iterdir()) == [input_path]
