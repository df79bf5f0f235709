"""Write a home, a design file, a model and their expected results for the upgrade tests.

Run it on a release's checkout: python -m tools.make_upgrade_fixture OUTPUT_DIRECTORY
"""

import argparse
import csv
import json
import random
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings

from tests.upgrade.harness import (
    NOUNS,
    PASSWORD,
    HttpClient,
    export_tables,
    run_command,
    run_server,
)

STUDY_SLUG = "experiment"
USES = [
    "hold a door open",
    "weigh down papers",
    "build a wall",
    "crack nuts",
    "use as a bookend",
    "grind into pigment",
    "warm a bed",
    'mark a trail, then label it "café"',
    "=a counterweight",
]
TELEMETRY = {"first_key_ms": 850, "pastes": 1, "tab_switches": 2, "on_phone": False}
QUESTIONS = [
    {"name": "effort", "kind": "likert", "text": "I tried hard.", "options": "No\nPartly\nYes"},
    {"name": "check", "kind": "attention", "text": "Choose B.", "options": "A\nB", "expected": "B"},
    {"name": "native", "kind": "choice", "text": "Native speaker?", "options": "Yes\nNo"},
    {"name": "age", "kind": "number", "text": "Age?", "minimum": 18, "maximum": 120},
    {"name": "strategy", "kind": "text", "text": "Your strategy?", "required": False},
]
TASK_BLOCK = {"kind": "task", "count": 1, "seconds": 0, "feedback": "after"}
BRIDGE_BLOCK = TASK_BLOCK | {"name": "bridges", "item_set": "everyday-bridges", "count": 2}
DESIGN = {
    "format": 1,
    "title": "Four word tasks",
    "seed": 1,
    "extra_time_percent": 50,
    "consent": "This study holds synthetic data.",
    "arms": ["after-each", "live"],
    "blocks": [
        {"name": "welcome", "kind": "instructions", "text": "There are four tasks."},
        BRIDGE_BLOCK | {"arm": "after-each", "ask_self_rating": True},
        BRIDGE_BLOCK | {"arm": "live", "feedback": "live"},
        TASK_BLOCK | {"name": "rat", "item_set": "compound-rat", "count": 2, "seconds": 30},
        TASK_BLOCK | {"name": "dat", "item_set": "dat"},
        TASK_BLOCK | {"name": "aut", "item_set": "everyday-objects"},
        {"name": "questions", "kind": "questionnaire", "questions": QUESTIONS},
        {"name": "closing", "kind": "debriefing", "text": "This is the debriefing."},
    ],
}
TRIAL_COUNT = 6

generator = random.Random(1)


def generate_payload(trial):
    """Return random valid words for `trial`, with every telemetry field set."""
    if trial["task"] == "aut":
        words = generator.sample(USES, 4)
    elif trial["task"] == "rat":
        words = [generator.choice(["cheese", "ice"])]
    else:
        words = generator.sample(NOUNS.split(), trial["n"])
    word_ms = [1000 * number for number in range(1, len(words) + 1)]
    return {"words": words, "word_ms": word_ms, "browser_ms": 12_000, "revision": 7, **TELEMETRY}


def enrol_participant(url, slug, **consent):
    client = HttpClient(url)
    client.get_page(f"/s/{slug}/")
    client.send_json("POST", f"/api/studies/{slug}/consent/", **consent)
    return client


def answer_trials(client, slug, trial_count):
    """Answer `trial_count` trials, and view the feedback on each."""
    for _ in range(trial_count):
        trial = client.start_trial(slug)
        payload = generate_payload(trial)
        client.send_json("PUT", f"/api/trials/{trial['id']}/draft/", **payload)
        client.submit_response(trial, **payload)
        # A block that asks for no self-rating refuses this with status 409.
        client.send_request("POST", f"/api/trials/{trial['id']}/rating/", b'{"rating": 70}')
        client.wait_for_page(f"/api/trials/{trial['id']}/scores/")
        client.get_page(f"/trials/{trial['id']}/")


def save_open_draft(client, slug):
    """Leave an untimed trial open with a draft, and return the state that resumes it."""
    trial = client.start_trial(slug)
    assert trial["seconds"] is None, f"The open trial in {slug} must be untimed."
    client.send_json("PUT", f"/api/trials/{trial['id']}/draft/", **generate_payload(trial))
    trial = client.start_trial(slug)
    del trial["seconds_used"]
    return {"cookies": client.cookies, "trial": trial}


def populate_bundled_studies(url):
    """Return an open trial in the demo and in free play. Both stop enrolling once a study opens."""
    demo = enrol_participant(url, "demo")
    answer_trials(demo, "demo", 6)
    player = enrol_participant(url, "play")
    player.post_form("/s/play/new/", m=2, n=2, targets="volcano, library")
    answer_trials(player, "play", 1)
    player.post_form("/s/play/new/", m=2, n=3, targets="desert, piano")
    return {"demo": save_open_draft(demo, "demo"), "play": save_open_draft(player, "play")}


def populate_study(url):
    """Add four participants who finish, and one who is erased."""
    for index in range(4):
        client = enrol_participant(url, STUDY_SLUG, extra_time=index == 0)
        answer_trials(client, STUDY_SLUG, TRIAL_COUNT)
        page = client.get_page(f"/s/{STUDY_SLUG}/")
        answers = {
            "q-effort": 1 + index % 3,
            "q-check": "B" if index else "A",
            "q-native": "Yes",
            "q-age": 20 + index,
            "q-strategy": ["", "NA", 'Two lines,\nwith "quotes" 🙂', "=1+1"][index],
        }
        client.post_form(page.path, block=page.get_input_value("block"), **answers)
    client = enrol_participant(url, STUDY_SLUG)
    answer_trials(client, STUDY_SLUG, 1)
    client.post_form(f"/s/{STUDY_SLUG}/erase/")


def add_unfinished_participant(url):
    """Return the open trial of a new participant who has answered one trial."""
    client = enrol_participant(url, STUDY_SLUG)
    answer_trials(client, STUDY_SLUG, 1)
    return save_open_draft(client, STUDY_SLUG)


def populate_panel(admin, study_id):
    """Add a panel with two raters, and return the page at which the second one stopped."""
    path = "/admin/rating/panel/add/"
    fields = {"study": study_id, "task": "aut", "is_open": "on", "new_password": PASSWORD}
    raters = []
    for username, rating_count in {"rater1": 6, "rater2": 4}.items():
        page = admin.post_form(path, new_rater=username, raters=raters, **fields)
        path, raters = page.path, re.findall(r'name="raters" value="(\d+)"', page.text)
        rater = HttpClient(admin.url)
        rating_path = re.search(r"/rate/\d+/", rater.sign_in("/rate/login/", username).text)[0]
        page = rater.get_page(rating_path)
        for _ in range(rating_count):
            answer = page.get_input_value("answer")
            page = rater.post_form(rating_path, answer=answer, value=generator.randint(0, 5))
    return {
        "username": username,
        "path": rating_path,
        "rating_count": rating_count,
        "next_answer": page.get_input_value("answer"),
    }


def request_upload(admin, answers_path):
    """Upload `answers_path` for scoring, and return the URL path of the result."""
    with answers_path.open("rb") as source:
        fields = {"source": source, "task": "aut", "space": "minilm", "result_format": "csv"}
        page = admin.post_form("/admin/scorer/upload/add/", **fields)
    return page.path.replace("/change/", "/result/")


def request_export(admin, study_id):
    """Request an export, and return the URL path of its download."""
    page = admin.post_form("/admin/research/export/add/", study=study_id)
    return page.path.replace("/change/", "/download/")


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def train_model(home, output_directory):
    """Train on synthetic ratings, whose rules make each object select another predictor type."""
    rules = {
        "brick": lambda verb_index, frequency: 1 + verb_index,
        "rope": lambda verb_index, frequency: 5 - frequency / 2,
        "box": lambda verb_index, frequency: 5 if frequency in (3, 4) else 1,
    }
    rows = [["object", "response", "rating"]]
    for name, compute_rating in rules.items():
        for verb_index, verb in enumerate(["repair", "hide", "decorate"]):
            for noun in NOUNS.split():
                frequency = generator.randint(1, 6)
                row = [name, f"{verb} the {noun}", compute_rating(verb_index, frequency)]
                rows += [row] * frequency
    ratings_path, model_directory = home.parent / "ratings.csv", home.parent / "model"
    write_csv(ratings_path, rows)
    run_command(home, "train", ratings_path, "--language", "en", "-o", model_directory)
    shutil.copytree(
        model_directory,
        output_directory / "model",
        ignore=shutil.ignore_patterns("report.html", "figures.json"),
    )
    responses = ["repair the anchor", "hide the drum", "decorate the zebra", *USES[:3], ""]
    rows = [[f"p{index % 2}", name, text] for name in rules for index, text in enumerate(responses)]
    write_csv(output_directory / "answers.csv", [["participant", "object", "response"], *rows])


def populate_home(home, output_directory):
    """Fill `home`, save the study's design file, and return the manifest."""
    answers_path, design_path = output_directory / "answers.csv", home.parent / "design.json"
    design_path.write_text(json.dumps(DESIGN))
    run_command(home, "migrate")
    run_command(home, "createsuperuser", "--noinput", "--username=admin", "--email=")
    with run_server(home) as url:
        open_trials = populate_bundled_studies(url)
        admin = HttpClient(url)
        admin.sign_in("/admin/login/?next=/admin/", "admin")
        study_path = admin.open_study_from_design(design_path, STUDY_SLUG)
        study_id = Path(study_path).name
        design = admin.get_page(f"{study_path}design.json")
        (output_directory / "design.json").write_bytes(design.content)
        overview = admin.get_page(f"{study_path}overview/")
        populate_study(url)
        open_trials[STUDY_SLUG] = add_unfinished_participant(url)
        manifest = {
            "design_digest": re.search(r'id="digest">(\w+)', overview.text)[1],
            "open_trials": open_trials,
            "abandoned_trial": add_unfinished_participant(url),
            "panel": populate_panel(admin, study_id),
            "finished_upload": request_upload(admin, answers_path),
            "finished_export": request_export(admin, study_id),
        }
        admin.wait_for_page(manifest["finished_upload"])
        admin.wait_for_page(manifest["finished_export"])
    with run_server(home, with_worker=False) as url:
        admin.url = url
        client = enrol_participant(url, STUDY_SLUG)
        trial = client.start_trial(STUDY_SLUG)
        client.submit_response(trial, **generate_payload(trial))
        scores_path = f"/api/trials/{trial['id']}/scores/"
        assert client.get_page(scores_path).status == 202, "The scoring job must be pending."
        return manifest | {
            "pending_response": {"cookies": client.cookies, "path": scores_path},
            "pending_upload": request_upload(admin, answers_path),
            "pending_export": request_export(admin, study_id),
        }


def archive_home(home, archive_path):
    """Zip `home`, without sessions or worker heartbeats, which contain the host name."""
    with closing(sqlite3.connect(home / "db.sqlite3")) as database:
        database.executescript("DELETE FROM jobs_heartbeat; DELETE FROM django_session; VACUUM;")
    with ZipFile(archive_path, "w", ZIP_DEFLATED, compresslevel=9) as archive:
        for path in [home / "db.sqlite3", home / "secret_key", *sorted(home.glob("files/**"))]:
            archive.write(path, path.relative_to(home))


def record_expected_results(home, output_directory, manifest):
    """Save the exports of `home`, the results of its pending jobs, and the model's scores.

    Add the id of the participant whose score is pending to `manifest`.
    """
    expected_directory = output_directory / "expected"
    for slug in manifest["open_trials"]:
        (expected_directory / slug).mkdir(parents=True)
        for name, content in export_tables(home, slug).items():
            (expected_directory / slug / f"{name}.csv").write_bytes(content)
    pending = manifest["pending_response"]
    with (expected_directory / STUDY_SLUG / "responses.csv").open(encoding="utf-8") as file:
        pending["participant"] = list(csv.DictReader(file))[-1]["participant"]  # Enrolled last.
    with run_server(home) as url:
        scores = HttpClient(url, pending["cookies"]).wait_for_page(pending["path"])
        (expected_directory / "response_scores.json").write_bytes(scores.content)
        admin = HttpClient(url)
        admin.sign_in("/admin/login/?next=/admin/", "admin")
        upload = admin.wait_for_page(manifest["pending_upload"])
        (expected_directory / "upload_scores.csv").write_bytes(upload.content)
    run_command(
        home,
        *("score", output_directory / "answers.csv", "--model", output_directory / "model"),
        *("-o", expected_directory / "model_scores.csv"),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path, help="must not exist yet")
    output_directory = parser.parse_args().output_directory.resolve()
    output_directory.mkdir(parents=True)
    settings.configure()  # Django's multipart encoder reads DEFAULT_CHARSET.
    with TemporaryDirectory() as temporary_directory:
        home = Path(temporary_directory, "home")
        train_model(home, output_directory)
        manifest = populate_home(home, output_directory)
        archive_home(home, output_directory / "home.zip")
        record_expected_results(home, output_directory, manifest)
    (output_directory / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n")


if __name__ == "__main__":
    main()
