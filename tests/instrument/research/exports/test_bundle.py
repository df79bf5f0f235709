"""The contents of an exported zip, and the export and rescore commands."""

import io
import json
import re
import threading

import openpyxl
import pandas as pd
import pyreadstat
import pytest
from django.core.management import CommandError, call_command
from django.db import connection

import scoring
from instrument.research.exports import bundle, formats
from instrument.research.exports.bundle import TABLES
from instrument.research.exports.tables.responses import iter_responses_csv
from instrument.studies.forms import QuestionnaireForm
from instrument.studies.models import Block
from instrument.studies.services.enrolment import start_preview
from instrument.studies.services.withdrawal import erase_enrolment, stop_enrolment
from instrument.trials.models import Response, Score
from instrument.trials.services.flow import complete_page_block
from instrument.trials.services.rescore import request_rescoring
from instrument.trials.services.responses import close_expired_trials
from scoring.tasks import get_task
from tests.support.exports import export_study, parse_csv_rows
from tests.support.studies import (
    advance_trial_clock,
    build_task_block,
    create_test_study,
    enrol,
    run_jobs,
)

pytestmark = pytest.mark.django_db

SPECIAL_TEXTS = [
    "NA",
    "null",
    "false",
    "007",
    "=1+1",
    "@home",
    "-5",
    'a,"b"\nc',
    "砖头 é 🧱",
    "long " * 300,
]
QUESTIONS = [
    {"name": "fun", "kind": "likert", "text": "Fun?", "options": "No\nA bit\nVery"},
    {"name": "check", "kind": "attention", "text": "Say B", "options": "A\nB", "expected": "B"},
    {"name": "age", "kind": "number", "text": "Age?", "required": False},
]


def get_cells(row, *names):
    return tuple(row[name] for name in names)


def read_sheet(archive, name):
    book = openpyxl.load_workbook(io.BytesIO(archive.read("tables.xlsx")))
    header, *rows = book[name].values
    return [dict(zip(header, row, strict=True)) for row in rows]


def read_sav(archive, name, directory):
    return pyreadstat.read_sav(archive.extract(f"spss/{name}.sav", directory))


def test_export_of_empty_study_has_documented_headers(tmp_path):
    archive = export_study(create_test_study(is_open=False), tmp_path)
    description = json.loads(archive.read_text("dataset_description.json"))
    documented = [
        get_cells(row, "table", "column")
        for row in parse_csv_rows(archive.read_text("codebook.csv")[1:])
    ]
    columns = []
    for table in TABLES:
        assert re.fullmatch(r"data/[a-z]+-[a-zA-Z0-9]+_data\.csv", table.data_file)
        [header] = archive.read_text(table.data_file).splitlines()
        names = header.split(",")
        assert len(set(names)) == len(names)
        frame, meta = read_sav(archive, table.name, tmp_path)
        assert (len(frame), meta.column_names) == (0, names)
        assert all(meta.column_labels)
        assert all(f"  {name} = c(" in archive.read_text("load.R") for name in names)
        columns += [(table.name, name) for name in names]
    assert documented == columns
    variables = {variable["name"] for variable in description["variableMeasured"]}
    assert variables == {name for _, name in columns}
    assert description["@type"] == "Dataset"
    assert sum("responses" in name and name.endswith(".csv") for name in archive.namelist()) == 1


def test_methods_cite_only_used_tasks(tmp_path):
    methods = export_study(create_test_study(build_task_block("dat")), tmp_path).read_text(
        "methods.md"
    )
    assert (methods.count("Olson"), "Patel" in methods) == (2, False)
    only_text = create_test_study({"name": "hello", "kind": "instructions"})
    assert "Olson" not in export_study(only_text, tmp_path).read_text("methods.md")


def test_codebook_describes_shared_column_for_each_task(tmp_path):
    codebook = parse_csv_rows(
        export_study(create_test_study(), tmp_path).read_text("codebook.csv")[1:]
    )
    [entry] = [
        r for r in codebook if get_cells(r, "table", "column") == ("responses", "divergence")
    ]
    assert "bridge: " in entry["description"]
    assert "dat: " in entry["description"]


def test_export_includes_pending_response_with_scores_and_timing(tmp_path, space):
    study = create_test_study(build_task_block(seconds=40), extra_time_percent=50)
    person = enrol(study, extra_time=True)
    signals = {"browser_ms": 4200, "pastes": 1, "tab_switches": 2, "on_phone": True}
    person.answer(["Wave ", "violin"], word_ms=[1000, 4000], **signals)
    archive = export_study(study, tmp_path)

    [row] = archive.read_table("responses")
    expected = scoring.score(["ocean", "music"], ["wave", "violin"], space=space)
    for name in ("divergence", "alignment", "parsimony", "recovery"):
        assert float(row[name]) == pytest.approx(getattr(expected, name))
    assert get_cells(row, "response", "response_cleaned") == ("Wave ; violin", "wave; violin")
    assert get_cells(row, "limit_seconds", *signals) == ("60", "4200", "1", "2", "TRUE")
    expected_cells = (space.identity, str(get_task("bridge").version), "")
    assert get_cells(row, "space", "scorer", "correct") == expected_cells
    words = archive.read_table("words")
    cells = [get_cells(word, "word", "entered_ms") for word in words]
    assert cells == [("Wave ", "1000"), ("violin", "4000")]
    assert [float(word["contribution"]) for word in words] == pytest.approx(expected.contributions)
    assert study.digest in archive.read_text("methods.md")
    assert space.identity in archive.read_text("methods.md")

    frame, _ = read_sav(archive, "responses", tmp_path)
    received = pd.Timestamp(Response.objects.get().received_at).tz_localize(None)
    assert abs(frame.received_at[0] - received) < pd.Timedelta(seconds=1)
    assert (frame.on_phone[0], frame.divergence[0]) == (1, float(row["divergence"]))
    assert frame.correct.isna().all()


def test_export_states_problem_of_unscorable_response(tmp_path):
    study = create_test_study()
    enrol(study).answer()
    study.scorings.update(scorer="0")
    archive = export_study(study, tmp_path)
    [row] = archive.read_table("responses")
    assert get_cells(row, "response", "divergence") == ("wave; violin", "")
    assert "Rescore the study" in row["problem"]
    assert len(archive.read_table("words")) == 2


def test_export_separates_superseded_draft_and_open_trial(tmp_path):
    study = create_test_study(build_task_block("rat", seconds=30), build_task_block())
    person = enrol(study)
    trial = person.start().json()
    person.save_draft(trial, ["chee"])
    advance_trial_clock(60)
    close_expired_trials()
    person.submit(trial, ["cheese"])
    person.save_draft(person.start().json(), ["wave", ""])
    archive = export_study(study, tmp_path)
    names = ("response", "late", "correct", "norm_percent_solved")
    [counted] = archive.read_table("responses")
    assert get_cells(counted, *names) == ("cheese", "TRUE", "TRUE", "64.0")
    [uncounted] = archive.read_table("uncounted")
    assert get_cells(uncounted, "response", "counts") == ("chee", "FALSE")
    assert [row["word"] for row in archive.read_table("words")] == ["cheese"]
    [unfinished] = archive.read_table("unfinished")
    assert get_cells(unfinished, "trial", "draft") == ("2", "wave")
    assert len(parse_csv_rows("".join(iter_responses_csv(Response.objects.all())))) == 1


def test_export_lists_all_participants_without_identifiers(tmp_path):
    blocks = [
        {"name": "survey", "kind": "questionnaire", "questions": QUESTIONS},
        *(build_task_block(arm=arm) for arm in "ab"),
    ]
    study = create_test_study(*blocks, arms=["a", "b"], platform="prolific")
    ids = [f"{number}" * 24 for number in range(1, 5)]
    completed, stopped, erased, idle = (enrol(study, f"PROLIFIC_PID={pid}") for pid in ids)
    survey = Block.objects.get(name="survey")
    for person, check in ((completed, "B"), (stopped, "A"), (erased, "B")):
        form = QuestionnaireForm(survey, {"q-fun": "3", "q-check": check})
        assert form.is_valid()
        complete_page_block(person.enrolment, survey, "", form)
    trial = completed.answer()
    run_jobs()
    scores = completed.get_scores(trial).json()
    stopped.start()
    stop_enrolment(stopped.enrolment)
    erased.answer(["whale", "piano"])
    arm = erased.enrolment.arm.name
    erase_enrolment(erased.enrolment)
    start_preview(study, "a browser", None)
    archive = export_study(study, tmp_path)

    names = ("participant", "status", "responses", "attention_checks_passed", "consent_version")
    assert [get_cells(row, *names) for row in archive.read_table("participants")] == [
        (str(completed.enrolment), "completed", "1", "1", "1"),
        (str(stopped.enrolment), "stopped", "0", "0", "1"),
        (str(idle.enrolment), "active", "0", "0", "1"),
    ]
    assert {row["arm"] for row in archive.read_table("participants")} == {"a", "b", ""}
    assert archive.read_table("erasures") == [{"arm": arm, "erased": "1"}]
    names = ("question", "answer", "number", "passed")
    answers = [get_cells(row, *names) for row in archive.read_table("questionnaires")]
    assert answers[:3] == [
        ("fun", "Very", "3.0", ""),
        ("check", "B", "", "TRUE"),
        ("age", "", "", ""),
    ]
    [feedback] = archive.read_table("feedback")
    assert json.loads(feedback["shown"])["divergence"] == scores["divergence"]

    participant = completed.enrolment.participant
    secrets = [*ids, participant.code, participant.browsers.get().digest, trial["id"], "whale"]
    texts = [archive.read(name).decode(errors="ignore") for name in archive.namelist()]
    assert not [secret for secret in secrets if secret in "".join(texts)]
    with_previews = export_study(study, tmp_path, "--include-previews").read_table("participants")
    assert [row["preview"] for row in with_previews] == ["FALSE"] * 3 + ["TRUE"]


def test_export_preserves_special_text_in_every_format(tmp_path):
    study = create_test_study(build_task_block("dat"))
    enrol(study).answer(SPECIAL_TEXTS)
    archive = export_study(study, tmp_path)
    escaped = ["'" + text if text[0] in "=@" else text for text in SPECIAL_TEXTS]
    assert [row["word"] for row in archive.read_table("words")] == escaped
    assert [row["word"] for row in read_sheet(archive, "words")] == SPECIAL_TEXTS
    assert list(read_sav(archive, "words", tmp_path)[0].word) == [
        text.rstrip() for text in SPECIAL_TEXTS
    ]
    for_excel = "".join(iter_responses_csv(Response.objects.all()))
    assert for_excel[0] == "\ufeff"
    assert parse_csv_rows(for_excel[1:]) == archive.read_table("responses")


def test_export_notes_truncated_cells_and_split_sheets(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "MAX_SHEET_ROWS", 9)
    study = create_test_study(build_task_block("dat"))
    words = [letter * 2000 for letter in "abcdefghijklmnopqrsé"]
    enrol(study).answer(words)
    archive = export_study(study, tmp_path)
    assert archive.read_table("responses")[0]["response"] == "; ".join(words)
    assert read_sheet(archive, "responses")[0]["response"].endswith(formats.TRUNCATION_SUFFIX)
    frame, _ = read_sav(archive, "responses", tmp_path)
    assert frame.response[0].endswith(formats.TRUNCATION_SUFFIX)
    sheets = [read_sheet(archive, name) for name in ("words", "words 2", "words 3")]
    assert [row["word"] for rows in sheets for row in rows] == words
    assert "In responses, row 1, `response` is too long" in archive.read_text("README.md")
    assert "`words 3`" in archive.read_text("README.md")


def test_responses_csv_computes_summaries_over_whole_sample(tmp_path):
    study = create_test_study(build_task_block("aut"))
    enrol(study).answer(["build a wall", "use it as a doorstop", "asdkjh qwlkj"])
    enrol(study).answer(["build a wall"])
    rows = export_study(study, tmp_path).read_table("responses")
    assert [get_cells(row, "fluency", "rarity") for row in rows] == [("2", "0.25"), ("1", "0.0")]
    first = Response.objects.filter(pk=Response.objects.earliest("pk").pk)
    assert parse_csv_rows("".join(iter_responses_csv(first))[1:]) == rows[:1]


def test_export_uses_other_scoring_only_on_request(tmp_path):
    study = create_test_study(build_task_block("rat"))
    enrol(study).answer(["roll"])
    key = Response.objects.get().trial.item_key
    request_rescoring(study, "minilm", {key: ["roll"]}, adopt=False)
    run_jobs()
    [frozen] = export_study(study, tmp_path).read_table("responses")
    [extended] = export_study(study, tmp_path, "--scoring", study.scorings.last().pk).read_table(
        "responses"
    )
    assert get_cells(frozen, "correct", "solutions") == ("FALSE", "cheese")
    assert get_cells(extended, "correct", "solutions") == ("TRUE", "cheese; roll")
    with pytest.raises(CommandError, match="has no scoring"):
        export_study(study, tmp_path, "--scoring", create_test_study().scoring_id)


def test_rescore_command_adopts_only_with_flag():
    study = create_test_study()
    enrol(study).answer()
    run_jobs()
    study.scorings.update(scorer="0")
    old = study.scoring_id
    for options, switched in (([], False), (["--adopt"], True)):
        call_command("rescore", study.slug, "--space", "minilm", *options, stdout=io.StringIO())
        study.refresh_from_db()
        assert (study.scoring_id != old, Score.objects.count()) == (switched, 2)
    with pytest.raises(CommandError, match="Unknown space"):
        call_command("rescore", study.slug, "--space", "nonsense")


def test_failed_export_keeps_only_previous_file(tmp_path, monkeypatch):
    def raise_disk_full(*args):
        raise OSError(28, "No space left on device")

    (tmp_path / "export.zip").write_text("earlier")
    monkeypatch.setattr(bundle, "write_xlsx", raise_disk_full)
    with pytest.raises(CommandError, match="No space left"):
        export_study(create_test_study(), tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("name", ["export.csv", "missing/export.zip"])
def test_export_rejects_invalid_output_path(tmp_path, name):
    with pytest.raises(CommandError, match="Cannot write"):
        call_command("export", create_test_study().slug, "-o", tmp_path / name)


@pytest.mark.django_db(transaction=True)
def test_export_reads_one_snapshot_without_blocking_writers(tmp_path, monkeypatch):
    study = create_test_study()
    enrol(study).answer()

    def submit_answer():
        enrol(study).answer()
        connection.close()

    class SpoolThenAnswer(bundle.SpooledTable):
        def __init__(self, *args):
            super().__init__(*args)
            thread = threading.Thread(target=submit_answer)
            thread.start()
            thread.join(10)
            assert not thread.is_alive()

    monkeypatch.setattr(bundle, "SpooledTable", SpoolThenAnswer)
    archive = export_study(study, tmp_path)
    row_counts = [len(archive.read_table(name)) for name in ("participants", "responses", "words")]
    assert row_counts == [1, 1, 2]
    assert Response.objects.count() == 1 + len(TABLES)


def test_erasure_during_export_leaves_no_file(tmp_path, monkeypatch):
    study = create_test_study()
    person = enrol(study)
    write = bundle.write_xlsx
    monkeypatch.setattr(
        bundle, "write_xlsx", lambda *a: (write(*a), erase_enrolment(person.enrolment))
    )
    with pytest.raises(CommandError, match="erased"):
        export_study(study, tmp_path)
    assert not list(tmp_path.iterdir())
