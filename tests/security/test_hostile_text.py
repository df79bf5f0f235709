"""Untrusted text is escaped on every page and in every export."""

import io
import json
import re
from copy import deepcopy
from urllib.parse import quote, urljoin, urlsplit

import pyreadstat
import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import resolve
from openpyxl import load_workbook
from rest_framework.authtoken.models import Token

from instrument.items.models import ItemSet
from instrument.scorer.models import Upload
from instrument.studies.models import Study
from instrument.studies.services.lifecycle import open_study
from instrument.trials.models import Response
from instrument.trials.services.flow import start_free_play
from participants.models import Participant
from scoring.tables import iter_csv_lines, read_table
from tests.security.response_checks import is_html_response, read_validated_body
from tests.security.route_fixtures import create_route_fixtures
from tests.security.test_routes import iter_route_requests
from tests.support.admin import create_signed_in_client, parse_csv_download, submit_form
from tests.support.exports import export_study
from tests.support.studies import (
    ITEMS,
    ParticipantClient,
    advance_trial_clock,
    build_task_block,
    create_test_study,
    enrol,
    run_jobs,
)

pytestmark = pytest.mark.django_db

# If unescaped, in text or an attribute, this opens a script that `read_validated_body` rejects.
MARKUP = "'\"></textarea></title><script onx=1>"
HOSTILE_TEXT = f"=1+1 {MARKUP} {{{{7}}}} %s {{0}} 🦄 \N{RIGHT-TO-LEFT OVERRIDE}שלום"
UNSTORABLE_TEXTS = ["nul\0byte", "half\ud83epair"]
SANITISED_TEXTS = ["nul\ufffdbyte", "half\ufffdpair"]
TASKS = ["bridge", "dat", "rat", "aut"]


def build_hostile_design(text=HOSTILE_TEXT):
    """Return a design with `text` in every free-text field."""
    page = {"title": text, "text": f"{text} [link](javascript:x) ![image](http://127.0.0.1/x)"}
    options = {"options": f"{text}\nother", "expected": text}
    questions = [
        {"name": kind, "kind": kind, "text": text, **options}
        for kind in ("text", "choice", "likert", "attention")
    ]
    items = deepcopy(ITEMS) | {"aut": [{"prompts": [text]}]}
    items["rat"] = [{"prompts": [text, "swiss", "cake"], "solutions": [text], "n": 1}]
    example = {"task": "aut", "prompts": [text], "words": ["hold a door open", text]}
    return {
        **{"format": 1, "title": text, "consent": text},
        "item_sets": [
            {
                "slug": f"test-{task}",
                "name": text,
                "task": task,
                "citation": text,
                "items": task_items,
            }
            for task, task_items in items.items()
        ],
        "blocks": [
            {"name": "welcome", "kind": "instructions", **page},
            {"name": "example", "kind": "example", "example": example, **page},
            {"name": "about", "kind": "questionnaire", "questions": questions, **page},
            build_task_block("bridge", feedback="live", seconds=60, **page),
            build_task_block("dat", feedback="live", seconds=60, **page),
            build_task_block("rat", seconds=60, **page),
            build_task_block("aut", seconds=60, **page),
            {"name": "goodbye", "kind": "debriefing", **page},
        ],
    }


def load_design(client, design):
    file = SimpleUploadedFile(f"{HOSTILE_TEXT}.json", json.dumps(design).encode())
    return client.post("/admin/studies/load/", {"slug": "hostile", "file": file})


def get_page_text(client, url):
    """Return the parsed text of the page at `url`, which must have status 200."""
    response = client.get(url, follow=True)
    read_validated_body(response)
    assert response.status_code == 200, url
    return response.page.text


def complete_study(study):
    participant = ParticipantClient(study, "PROLIFIC_PID=recruit7")
    client, link = participant.client, study.get_absolute_url()
    assert HOSTILE_TEXT in get_page_text(
        client, f"{link}?{participant.query}&STUDY_ID={quote(HOSTILE_TEXT)}"
    )
    participant.consent()
    answers = {
        "q-text": HOSTILE_TEXT,
        "q-choice": HOSTILE_TEXT,
        "q-likert": 1,
        "q-attention": HOSTILE_TEXT,
    }
    for block in study.blocks.all()[:3]:
        assert HOSTILE_TEXT in get_page_text(client, link)
        if block.kind == "questionnaire":
            invalid_response = client.post(
                link, answers | {"block": block.pk, "q-likert": HOSTILE_TEXT}
            )
            read_validated_body(invalid_response)
        assert client.post(link, answers | {"block": block.pk}).status_code == 302
    for _ in TASKS:
        trial = participant.start().json()
        words = [HOSTILE_TEXT, *UNSTORABLE_TEXTS, "wave", "violin"][: trial["n"]]
        assert participant.save_draft(trial, words).status_code == 200
        assert participant.start().json()["draft"]["words"][0] == HOSTILE_TEXT
        assert HOSTILE_TEXT in get_page_text(client, link)
        advance_trial_clock(60)  # At the deadline, invalid words are stored too.
        assert participant.submit(trial, words).status_code == 201
        run_jobs()
        assert participant.get_scores(trial).status_code == 200
        get_page_text(client, f"/trials/{trial['id']}/")
    return participant


@pytest.fixture
def owner(researcher):
    return create_signed_in_client(researcher("owner"))


@pytest.fixture
def study(owner):
    assert load_design(owner, build_hostile_design() | {"platform": "prolific"}).status_code == 302
    study = Study.objects.get()
    study.waves.update(completed_code=MARKUP, stopped_code="STOPPED")
    open_study(study)
    study.participant = complete_study(study)
    study.rater = create_signed_in_client(User.objects.create_user("rater"))
    for task in ("aut", "bridge"):
        panel = study.panels.create(task=task, instructions=HOSTILE_TEXT)
        panel.raters.add(User.objects.get(username="rater"))
        assert get_page_text(study.rater, f"/rate/{panel.pk}/").count("<script onx=1>") >= 2
        for answer in panel.answers.all():
            study.rater.post(f"/rate/{panel.pk}/", {"answer": answer.key, "value": 3})
    return study


def crawl_pages(client, *start_urls):
    """Return the text of each reachable page by URL, following one query string per path."""
    texts, pending_urls, visited = {}, list(start_urls), set()
    while pending_urls:
        parts = urlsplit(url := pending_urls.pop())
        key = (parts.path, bool(parts.query))
        if key in visited or parts.netloc:
            continue
        visited.add(key)
        response = client.get(url, follow=True)
        read_validated_body(response)
        if is_html_response(response):
            texts[url] = response.page.text
            pending_urls += [urljoin(url, link) for link in response.page.links]
    return texts


def test_pages_escape_hostile_text(study, owner):
    link = study.get_absolute_url()
    participant_pages = crawl_pages(
        study.participant.client, link, f"{link}summary/", f"{link}you/", "/"
    )
    assert HOSTILE_TEXT in participant_pages[f"{link}summary/"]
    assert MARKUP in participant_pages[link]
    download = study.participant.client.get(f"{link}answers.json").json()
    assert download["responses"][-1]["words"][:3] == [HOSTILE_TEXT, *SANITISED_TEXTS]
    assert download["questions"][0] == {"question": HOSTILE_TEXT, "answer": HOSTILE_TEXT}

    admin_pages = crawl_pages(owner, "/admin/", f"/admin/classroom/{study.slug}/")
    url_names = {
        resolve(urlsplit(url).path).url_name for url in admin_pages if MARKUP in admin_pages[url]
    }
    assert url_names >= {
        *("study-overview", "study-results", "study-recruitment", "classroom"),
        *("trials_response_changelist", "trials_response_change", "studies_enrolment_change"),
        *("studies_block_change", "items_item_change", "rating_panel_change"),
    }
    assert len(crawl_pages(study.rater, "/rate/")) == 3


def read_csv_cells(text):
    cells = {cell for row in parse_csv_download(text) for cell in [*row, *row.values()]}
    assert not [cell for cell in cells if re.match(r"[=+@]|-\D", cell)]
    return {cell.removeprefix("'") for cell in cells}


def read_workbook_cells(data):
    cells = [cell for sheet in load_workbook(io.BytesIO(data)) for row in sheet for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f"]
    return {cell.value for cell in cells}


def test_exports_store_hostile_text_literally(study, owner, tmp_path):
    bundle, expected_cells = export_study(study, tmp_path), {HOSTILE_TEXT, *SANITISED_TEXTS}
    tables = {
        name: read_csv_cells(bundle.read_text(name)) for name in bundle.namelist() if ".csv" in name
    }
    assert expected_cells <= tables["data/description-words_data.csv"]
    assert HOSTILE_TEXT in tables["data/description-questionnaires_data.csv"]
    assert expected_cells <= read_workbook_cells(bundle.read("tables.xlsx"))
    spss = pyreadstat.read_sav(bundle.extract("spss/words.sav", tmp_path))[0]
    assert expected_cells <= set(spss.to_numpy().flat)
    assert json.loads(bundle.read_text("dataset_description.json"))["name"].startswith(HOSTILE_TEXT)

    action_data = {
        "action": "export_csv",
        "_selected_action": [row.pk for row in Response.objects.all()],
    }
    assert HOSTILE_TEXT in read_csv_cells(
        owner.post("/admin/trials/response/", action_data).getvalue().decode()
    )
    ratings = owner.get(f"/admin/rating/panel/{study.panels.first().pk}/ratings.csv")
    assert HOSTILE_TEXT in read_csv_cells(ratings.getvalue().decode())
    export_url = f"/admin/items/itemset/{ItemSet.objects.get(task='aut').pk}/export"
    assert HOSTILE_TEXT in read_csv_cells(owner.get(f"{export_url}.csv").text)
    assert HOSTILE_TEXT in read_workbook_cells(owner.get(f"{export_url}.xlsx").content)


@pytest.mark.parametrize("text", UNSTORABLE_TEXTS, ids=["nul", "surrogate"])
def test_design_form_rejects_unstorable_text(owner, text):
    plain, hostile = build_hostile_design("plain"), build_hostile_design(text)
    for overrides in [{part: hostile[part]} for part in hostile] + [
        {"space": text},
        {"seed": text},
    ]:
        if overrides != {"format": 1}:
            response = load_design(owner, plain | overrides)
            read_validated_body(response)
            assert response.context["form"].errors, overrides.keys()
    assert not Study.objects.exists()


def test_form_fields_and_query_parameters_handle_hostile_text():
    route_fixtures = create_route_fixtures()
    for method, url, allowed in iter_route_requests(route_fixtures):
        name = next((role for role in ("owner", *sorted(allowed)) if role in allowed), None)
        if method != "GET" or name is None or url.endswith(("history/", "schema/")):
            continue
        role_client = route_fixtures.role_clients[name]
        initial_response = role_client.send_request("GET", url)
        for text in (HOSTILE_TEXT, UNSTORABLE_TEXTS[0]):
            if is_html_response(initial_response) and initial_response.page.fields:
                role_client.submit_form(url, dict.fromkeys(initial_response.page.fields, text))
            for parameter in ("q", "term", "task", "who", "name", "targets", "answer", "next"):
                if parameter.encode() in re.findall(rb'(?:name="|\?)(\w+)', initial_response.body):
                    role_client.send_request(
                        "GET", f"{url}{'&' if '?' in url else '?'}{parameter}={quote(text)}"
                    )
    for text in map(quote, (HOSTILE_TEXT, UNSTORABLE_TEXTS[0])):
        lookup = "autocomplete/?app_label=studies&model_name=study&field_name=excludes&term="
        for url in (lookup + text, f"auth/user/{text}/change/", f"rating/panel/?task={text}"):
            route_fixtures.role_clients["operator"].send_request("GET", f"/admin/{url}")


def test_consent_rejects_malformed_recruitment_id():
    study = create_test_study(platform="prolific")
    for text in (HOSTILE_TEXT, "=1+1", "-1", UNSTORABLE_TEXTS[0]):
        response = ParticipantClient(study, f"PROLIFIC_PID={quote(text)}").consent()
        assert response.status_code in (400, 403)
    assert not Participant.objects.exists()


def test_free_play_escapes_targets():
    play = create_test_study()
    Study.objects.update(purpose=Study.Purpose.PLAY)
    participant, url = enrol(play), f"/s/{play.slug}/new/"
    client = participant.client
    assert HOSTILE_TEXT in get_page_text(client, f"{url}?targets={quote(HOSTILE_TEXT)}")
    response = client.post(url, {"m": 1, "n": 1, "targets": UNSTORABLE_TEXTS[0]})
    assert response.context["form"].errors
    response = client.post(url, {"m": 2, "n": 1, "targets": f"ocean, {HOSTILE_TEXT}"})
    assert response.context["form"].errors
    assert b"<script onx" not in response.content
    start_free_play(participant.enrolment, "", ["ocean", HOSTILE_TEXT], 1)  # As version 1 allowed.
    trial = participant.answer()
    run_jobs()
    for page in (f"/trials/{trial['id']}/", f"/s/{play.slug}/summary/"):
        assert "<script onx=1>" in get_page_text(client, page)


@pytest.mark.parametrize("extension", ["csv", "tsv", "xlsx"])
def test_upload_escapes_file_name_and_content(owner, extension):
    rows = [
        ["cottage/swiss/cake", HOSTILE_TEXT, HOSTILE_TEXT],
        ["cottage/swiss/cake", "cheese", UNSTORABLE_TEXTS[0]],
    ]
    content = "".join(iter_csv_lines(["cues", "response", HOSTILE_TEXT], rows, bom=True)).replace(
        "'=", "="
    )
    file = SimpleUploadedFile("=<b onx=1>'🦄\N{RIGHT-TO-LEFT OVERRIDE}.csv", content.encode())
    submit_form(
        owner,
        "/admin/scorer/upload/add/",
        {"source": file, "task": "rat", "result_format": extension},
    )
    run_jobs()
    upload = Upload.objects.get()
    assert "<b onx=1>'🦄" in get_page_text(owner, f"/admin/scorer/upload/{upload.pk}/change/")
    data = read_validated_body(owner.get(f"/admin/scorer/upload/{upload.pk}/result/"))
    table = read_table(io.BytesIO(data))
    expected = HOSTILE_TEXT if extension == "xlsx" else f"'{HOSTILE_TEXT}"
    assert table.header[2] == table.rows[0][1] == expected
    if extension == "xlsx":
        assert HOSTILE_TEXT in read_workbook_cells(data)


def test_item_import_escapes_prompts(owner):
    for text in (HOSTILE_TEXT, UNSTORABLE_TEXTS[0]):
        content = "".join(iter_csv_lines(["object"], [["rope"], [f"a {text}"]], bom=True))
        form = {"file": SimpleUploadedFile("items.csv", content.encode()), "task": "aut"}
        preview = owner.post("/admin/items/itemset/import/", form | {"name": repr(text)})
        read_validated_body(preview)
        confirmation = {"previewed": preview.context.get("previewed", "")}
        read_validated_body(owner.post("/admin/items/itemset/import/", confirmation, follow=True))
    assert MARKUP in get_page_text(owner, "/admin/items/item/")


def test_score_api_returns_json_for_hostile_text(client, admin_user):
    headers = {"Authorization": f"Token {Token.objects.create(user=admin_user).key}"}
    for text in (HOSTILE_TEXT, *UNSTORABLE_TEXTS):
        bodies = [{"task": text, "words": []}, {"task": "dat", "words": [], text: text}]
        bodies += [{"task": task, "prompts": [text], "words": [text]} for task in TASKS]
        for body in bodies:
            response = client.post("/api/score/", body, "application/json", headers=headers)
            assert response.status_code in (200, 400)
            assert response.json()


def test_utf7_request_charset_is_rejected(client):
    headers = {"Content-Type": "multipart/form-data; boundary=x; charset=utf-7"}
    assert client.get("/rate/login/?next=%2B2D4-", headers=headers).status_code == 415
