"""Open data that version 1 wrote with the current code, through public interfaces only."""

import csv
import json
import math
import shutil
from contextlib import suppress
from io import StringIO
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.support.sqlite import fetch_rows
from tests.upgrade.harness import (
    NOUNS,
    HttpClient,
    export_tables,
    extract_tables,
    run_command,
    run_server,
)

DATA_DIRECTORY = Path(__file__).parent / "data" / "version_1"
EXPECTED_DIRECTORY = DATA_DIRECTORY / "expected"
MANIFEST = json.loads((DATA_DIRECTORY / "manifest.json").read_bytes())
PENDING_SCORES = json.loads((EXPECTED_DIRECTORY / "response_scores.json").read_bytes())
STUDY_SLUGS = ["experiment", "demo", "play"]
RELEASED_SCORING_IDS = {"demo": 1, "play": 2}
EXPERIMENT_ADMIN_PATH = "/admin/studies/study/4/"
# For scores that are computed during the test, whose last digits depend on the CPU.
FLOAT_TOLERANCE = 1e-5


def parse_csv(content):
    """Return the header and the rows of the CSV bytes `content`."""
    reader = csv.DictReader(StringIO(content.decode("utf-8-sig"), newline=""))
    return reader.fieldnames, list(reader)


def is_close(actual, expected):
    with suppress(TypeError, ValueError):
        return math.isclose(float(actual), float(expected), abs_tol=FLOAT_TOLERANCE)
    return False


def assert_table_matches(
    content, expected_path, *, is_recomputed=False, is_unscored=None, changes=()
):
    """Compare the released columns as text, or with a tolerance if `is_recomputed`.

    In a row for which `is_unscored(row)` is true, the scores must be empty. `changes` maps a column
    to the value that it now has in every row.
    """
    header, rows = parse_csv(content)
    expected_header, expected_rows = parse_csv(expected_path.read_bytes())
    assert set(expected_header) <= set(header), expected_path.name
    assert len(rows) == len(expected_rows), expected_path.name
    for index, (row, expected_row) in enumerate(zip(rows, expected_rows, strict=True)):
        expected_row.update(changes)
        if is_unscored and is_unscored(expected_row):
            score_columns = expected_row.keys() & {*PENDING_SCORES, "contribution"}
            expected_row.update(dict.fromkeys(score_columns - {"space", "scorer"}, ""))
            if "fit" in expected_row:
                assert row.pop("problem").endswith("Rescore the study.")
                del expected_row["problem"]
        for column, expected in expected_row.items():
            if not (is_recomputed and is_close(row[column], expected)):
                assert row[column] == expected, f"{expected_path.name}, row {index}, {column}"


def assert_export_matches(tables, slug):
    """Compare `tables` with the nine tables that the release exported for the study `slug`."""
    expected_paths = sorted((EXPECTED_DIRECTORY / slug).glob("*.csv"))
    assert len(expected_paths) == 9
    for path in expected_paths:
        assert_table_matches(tables[path.stem], path, is_unscored=is_pending_score_row)


def is_pending_score_row(row):
    """Return whether `row` has scores of the one response that had no stored score."""
    return "scorer" in row and row["participant"] == MANIFEST["pending_response"]["participant"]


def assert_contains(actual, expected):
    """Compare JSON values recursively, allowing keys in `actual` that `expected` lacks."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_contains(actual[key], value)
    elif isinstance(expected, list):
        for actual_item, expected_item in zip(actual, expected, strict=True):
            assert_contains(actual_item, expected_item)
    else:
        assert actual == expected


def assert_words_are_stored(client, slug, words):
    """Assert that the participant's own download has a response with `words`."""
    assert json.dumps(words) in json.dumps(client.get_page(f"/s/{slug}/answers.json").data)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("upgrade") / "home"
    shutil.unpack_archive(DATA_DIRECTORY / "home.zip", home)
    return home


@pytest.fixture(scope="module")
def server_url(home):
    """Upgrade `home` as an operator does, with `bisociate start`."""
    with run_server(home) as url:
        yield url


@pytest.fixture(scope="module")
def admin(server_url):
    client = HttpClient(server_url)
    client.sign_in("/admin/login/?next=/admin/", "admin")
    return client


@pytest.fixture(scope="module")
def initial_exports(home, admin):
    """Return each study's tables, as exported before any test has changed the data."""
    exports = {
        slug: export_tables(home, slug, "--scoring", scoring_id)
        for slug, scoring_id in RELEASED_SCORING_IDS.items()
    }
    download = admin.wait_for_page(MANIFEST["pending_export"])
    return exports | {"experiment": extract_tables(download.content)}


@pytest.fixture
def create_client(server_url, initial_exports):
    """Return a factory of clients that may change data, since `initial_exports` is complete."""
    return lambda cookies=None: HttpClient(server_url, cookies)


@pytest.fixture(scope="module")
def waiting_pages(admin, initial_exports):
    """Return the admin pages of `experiment` while it waits for a rescore."""
    names = ["overview", "results", "scorings"]
    return {name: admin.wait_for_page(f"{EXPERIMENT_ADMIN_PATH}{name}/").text for name in names}


@pytest.fixture(scope="module")
def rescored_experiment(home, waiting_pages):
    run_command(home, "rescore", "experiment", "--adopt")


@pytest.mark.parametrize("slug", STUDY_SLUGS)
def test_export_preserves_released_cells(initial_exports, slug):
    """Cover the pending export job as well, which writes the tables of `experiment`."""
    assert_export_matches(initial_exports[slug], slug)


def test_upgrade_first_backs_up_released_database(home, server_url):
    [backup] = home.glob("backups/*_before-upgrade/db.sqlite3")
    query = "SELECT count(*) FROM django_migrations"
    assert fetch_rows(backup, query) < fetch_rows(home / "db.sqlite3", query)
    assert fetch_rows(backup, "SELECT 1 FROM trials_response")


def test_stored_files_remain_downloadable(admin):
    with ZipFile(DATA_DIRECTORY / "home.zip") as archive:
        stored_contents = {archive.read(name) for name in archive.namelist()}
    assert admin.get_page(MANIFEST["finished_export"]).content in stored_contents
    assert admin.get_page(MANIFEST["finished_upload"]).content in stored_contents


def test_opened_study_waits_for_rescore_and_shows_stored_results(waiting_pages):
    assert "Rescore now" in waiting_pages["overview"]
    assert "alignment" in waiting_pages["results"].lower()
    assert "minilm@751bff37182d, scorer 1" in waiting_pages["scorings"]


def test_pending_upload_job_writes_released_scores(admin):
    content = admin.wait_for_page(MANIFEST["pending_upload"]).content

    expected_path = EXPECTED_DIRECTORY / "upload_scores.csv"
    assert_table_matches(content, expected_path, is_recomputed=True, changes={"scorer": "2"})


@pytest.mark.parametrize("slug", STUDY_SLUGS)
def test_open_trial_resumes_with_draft_and_accepts_response(create_client, slug):
    saved = MANIFEST["open_trials"][slug]
    client = create_client(saved["cookies"])

    assert saved["trial"]["id"] in client.get_page(f"/s/{slug}/").text
    trial = client.start_trial(slug)
    assert_contains(trial, saved["trial"])

    response = client.submit_response(trial, words=trial["draft"]["words"])
    assert response.status == 201
    assert_contains(response.data, {"timed_out": False, "late": False})
    assert_words_are_stored(client, slug, trial["draft"]["words"])


def test_stopping_stores_released_draft_as_response(create_client):
    saved = MANIFEST["abandoned_trial"]
    client = create_client(saved["cookies"])

    client.post_form("/s/experiment/stop/")

    assert_words_are_stored(client, "experiment", saved["trial"]["draft"]["words"])


@pytest.mark.parametrize("slug", ["demo", "play"])
def test_bundled_study_moves_to_default_space(create_client, slug):
    client = create_client(MANIFEST["open_trials"][slug]["cookies"])

    download = client.get_page(f"/s/{slug}/answers.json").data

    assert download["space"].startswith("associative@")


def test_rescore_scores_pending_response_in_released_space(create_client, rescored_experiment):
    pending = MANIFEST["pending_response"]
    scores = create_client(pending["cookies"]).wait_for_page(pending["path"]).data

    expected = PENDING_SCORES | {"alignment_unmatched": PENDING_SCORES["alignment"], "scorer": "2"}
    for name in ["alignment", "alignment_z", "coverage"]:  # These now use matched foils.
        del expected[name]
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=FLOAT_TOLERANCE)


def test_rescore_gives_released_alignment_as_unmatched(home, rescored_experiment):
    _, rows = parse_csv(export_tables(home, "experiment")["responses"])
    _, expected_rows = parse_csv((EXPECTED_DIRECTORY / "experiment/responses.csv").read_bytes())

    actual = {(row["participant"], row["trial"]): row["alignment_unmatched"] for row in rows}
    expected = {(row["participant"], row["trial"]): row["alignment"] for row in expected_rows}
    assert any(expected.values())
    assert expected.items() <= actual.items()


def test_frozen_design_serves_every_task_to_completion(create_client, rescored_experiment):
    client = create_client()
    client.get_page("/s/experiment/")
    client.send_json("POST", "/api/studies/experiment/consent/")

    for expected_task in ["bridge", "bridge", "rat", "rat", "dat", "aut"]:
        trial = client.start_trial("experiment")
        assert trial["task"] == expected_task
        words = NOUNS.split()[: trial["n"] or 1]
        assert client.submit_response(trial, words=words).status == 201
    page = client.get_page("/s/experiment/")
    answers = {"q-effort": 1, "q-check": "B", "q-native": "No", "q-age": 30}
    page = client.post_form(page.path, block=page.get_input_value("block"), **answers)

    assert "This is the debriefing." in page.text


def test_rater_continues_at_next_answer(create_client):
    panel = MANIFEST["panel"]
    rater = create_client()
    assert panel["path"] in rater.sign_in("/rate/login/", panel["username"]).text

    page = rater.get_page(panel["path"])
    assert f'<progress value="{panel["rating_count"]}"' in page.text
    assert page.get_input_value("answer") == panel["next_answer"]

    page = rater.post_form(panel["path"], answer=panel["next_answer"], value=3)
    assert f'<progress value="{panel["rating_count"] + 1}"' in page.text


def test_design_file_imports_and_opens_in_released_space(admin):
    """The digest covers the scorer's version; test_design_digest.py holds that constant."""
    design_path = DATA_DIRECTORY / "design.json"

    study_path = admin.open_study_from_design(design_path, "imported")

    scorings_page = admin.get_page(f"{study_path}scorings/").text
    assert "minilm@751bff37182d, scorer aut 2, bridge 2" in scorings_page
    saved_design = admin.get_page(f"{study_path}design.json").data
    assert_contains(saved_design, json.loads(design_path.read_bytes()))


def test_trained_model_gives_released_scores(tmp_path):
    output_path = tmp_path / "scores.csv"

    run_command(
        tmp_path / "home",
        *("score", DATA_DIRECTORY / "answers.csv", "--model", DATA_DIRECTORY / "model"),
        *("-o", output_path),
    )

    expected_path = EXPECTED_DIRECTORY / "model_scores.csv"
    assert_table_matches(output_path.read_bytes(), expected_path, is_recomputed=True)
