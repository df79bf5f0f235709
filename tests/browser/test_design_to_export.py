"""A three-arm experiment, from an empty admin to its export, with a fake Prolific server."""

import threading
from contextlib import nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

import scoring
from tests.support.admin import parse_csv_download
from tests.support.exports import ExportBundle
from tests.support.site import Site

pytestmark = pytest.mark.browser

ARMS = {"none": "none", "after-each": "after", "live": "live"}
ANSWERS = {
    "5f8a0c2e7b1": (["harp", "yeast"], ["violin", "carrot"]),
    "5f8a0c2e7b2": (["cello", "sponge"], ["justice", "sock"]),
    "5f8a0c2e7b3": (["flute", "gravel"], ["atom", "cloud"]),
}
WITHDRAWN_WORDS = ["zeppelin", "walrus"]


class FakeProlificHandler(BaseHTTPRequestHandler):
    """Redirects `?pid=` to the study's link, and records the completion code in `?cc=`."""

    def do_GET(self):
        query = {name: value for name, [value] in parse_qs(urlsplit(self.path).query).items()}
        self.send_response(302 if "pid" in query else 200)
        if "pid" in query:
            link = self.server.link.replace("{{%PROLIFIC_PID%}}", query["pid"])
            link = link.replace("{{%STUDY_ID%}}", "study1").replace("{{%SESSION_ID%}}", "session1")
            self.send_header("Location", link)
        elif "cc" in query:
            self.server.codes.append(query["cc"])
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write(b"Submission received")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def prolific():
    with ThreadingHTTPServer(("127.0.0.1", 0), FakeProlificHandler) as server:
        server.codes, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def site(tmp_path, space, prolific):
    with Site(
        tmp_path, BISOCIATE_PROLIFIC_URL=f"{prolific.url}/submissions/complete"
    ) as running_site:
        yield running_site


def click_link(page, link):
    page.get_by_role("link", name=link, exact=True).click()
    page.wait_for_load_state()


def click_button(page, button):
    page.get_by_role("button", name=button, exact=True).click()
    page.wait_for_load_state()


def submit_admin_form(page, fields, button="Save"):
    for name, value in fields.items():
        field = page.locator(f"[name='{name}']")
        if field.evaluate("field => field.tagName") == "SELECT":
            field.select_option(value)
        else:
            field.fill(value)
    click_button(page, button)
    expect(page.locator(".messagelist .success")).to_be_visible()


def create_and_open_study(admin):
    click_link(admin, "Generate bridge items")
    bridges = {"name": "Pairs", "m": "2", "n": "2", "count": "2", "divergence": "0.7", "seed": "1"}
    submit_admin_form(admin, bridges, "Generate")
    click_link(admin, "Bisociate")
    click_link(admin, "Start an empty study")
    submit_admin_form(admin, {"title": "Words", "platform": "Prolific", "consent": "I **agree**."})
    click_link(admin, "Add debriefing")
    submit_admin_form(admin, {"name": "debriefing", "text": "This was about feedback."})
    admin.locator(".tabs").get_by_text("Settings").click()
    for _ in ARMS:
        admin.get_by_text("Add another Arm").click()
    arms = {f"arms-{index}-name": arm for index, arm in enumerate(ARMS)}
    submit_admin_form(
        admin, arms | {"waves-0-completed_code": "DONE", "waves-0-stopped_code": "LEFT"}
    )
    task = {"item_set": "Pairs", "count": "1", "selection": "sampled"}
    click_link(admin, "Add task")
    submit_admin_form(admin, task | {"name": "pretest"})
    for arm, feedback in ARMS.items():
        click_link(admin, "Add task")
        submit_admin_form(admin, task | {"name": "training", "arm": arm, "feedback": feedback})
    click_link(admin, "Add questionnaire")
    question = {"name": "effort", "kind": "likert", "text": "I tried.", "options": "No\nA bit\nYes"}
    submit_admin_form(
        admin, {"name": "end"} | {f"questions-0-{key}": value for key, value in question.items()}
    )
    click_link(admin, "Open the study")
    click_button(admin, "Freeze and open")
    digest = admin.inner_text("#digest")
    click_link(admin, "Get the link")
    return admin.inner_text("#link-1"), digest


def enrol_from_prolific(participant, prolific, pid):
    participant.goto(f"{prolific.url}/?pid={pid}")
    click_button(participant, "I agree")


def has_meter_reading(response):
    return response.url.endswith("/draft/") and "divergence" in response.text()


def complete_bridge_block(participant, words):
    """Submit `words` in a one-trial block, and return its targets and feedback mode."""
    participant.click("#start")
    expect(participant.locator("#prompts li")).to_have_count(2)
    targets = participant.locator("#prompts li").all_inner_texts()
    feedback = participant.get_attribute("#task", "data-feedback")
    with participant.expect_response(has_meter_reading) if feedback == "live" else nullcontext():
        for index, word in enumerate(words):
            participant.locator("#boxes input").nth(index).fill(word)
    with participant.expect_event("load"):
        participant.click("#submit")
        if feedback != "none":
            expect(participant.locator("#dashboard .dashboard")).to_be_visible(timeout=30_000)
            participant.click("#next")
    return targets, feedback


def return_to_prolific(participant):
    expect(participant.get_by_text("This was about feedback.")).to_be_visible()
    click_link(participant, "Return to Prolific")
    expect(participant.get_by_text("Submission received")).to_be_visible()


def download_file(page, link):
    with page.expect_download(timeout=60_000) as download:
        page.get_by_role("link", name=link).click(timeout=60_000)
    return download.value.path()


def test_experiment_runs_from_design_to_export(site, prolific, new_page):
    admin = new_page()
    site.sign_in(admin)
    prolific.link, digest = create_and_open_study(admin)

    expected = {}
    for pid, (first, second) in ANSWERS.items():
        participant = new_page()
        enrol_from_prolific(participant, prolific, pid)
        (pretest, _), (training, feedback) = (
            complete_bridge_block(participant, first),
            complete_bridge_block(participant, second),
        )
        participant.get_by_label("A bit").check()
        click_button(participant, "Continue")
        return_to_prolific(participant)
        arm = next(arm for arm in ARMS if ARMS[arm] == feedback)
        assert pretest != training
        expected |= {(arm, "pretest"): (pretest, first), (arm, "training"): (training, second)}
    withdrawer = new_page()
    enrol_from_prolific(withdrawer, prolific, "5f8a0c2e7b4")
    complete_bridge_block(withdrawer, WITHDRAWN_WORDS)
    for link in ("Stop or leave", "Erase my answers"):
        click_link(withdrawer, link)
    click_button(withdrawer, "Yes, erase my answers")
    return_to_prolific(withdrawer)
    assert prolific.codes == ["DONE", "DONE", "DONE", "LEFT"]

    payments = parse_csv_download(
        download_file(admin, "Download the payment list").read_text(encoding="utf-8")
    )
    outcomes = dict.fromkeys(ANSWERS, "completed") | {"5f8a0c2e7b4": "stopped"}
    assert {row["recruitment_id"]: row["outcome"] for row in payments} == outcomes
    click_link(admin, "Results")
    totals = admin.locator("#flow tbody td:last-child").all_inner_texts()
    steps = dict(zip(admin.locator("#flow tbody th").all_inner_texts(), totals, strict=True))
    assert [steps[step] for step in ("Randomised", "Completed", "Erased")] == ["4", "3", "1"]
    click_link(admin, "Export")
    click_button(admin, "Export")
    bundle = ExportBundle(download_file(admin, "Download the zip"))

    participants, responses = bundle.read_table("participants"), bundle.read_table("responses")
    assert sorted((row["arm"], row["status"]) for row in participants) == [
        (arm, "completed") for arm in sorted(ARMS)
    ]
    assert sorted((row["arm"], row["block"]) for row in responses) == sorted(expected)
    for row in responses:
        targets, words = expected[row["arm"], row["block"]]
        assert (row["prompts"], row["response"]) == ("; ".join(targets), "; ".join(words))
        assert float(row["fit"]) == pytest.approx(scoring.score(targets, words).fit)
    assert len(bundle.read_table("words")) == 12
    questionnaires = bundle.read_table("questionnaires")
    assert [(row["answer"], float(row["number"])) for row in questionnaires] == [("A bit", 2)] * 3
    shown = {(row["arm"], row["block"], row["shown_in"]) for row in bundle.read_table("feedback")}
    assert {entry for entry in shown if entry[2] != "summary"} == {
        ("after-each", "training", "dashboard"),
        ("live", "training", "dashboard"),
        ("live", "training", "meter"),
    }
    assert [row["erased"] for row in bundle.read_table("erasures")] == ["1"]
    bundle_bytes = b"".join(map(bundle.read, bundle.namelist()))
    assert digest.encode() in bundle_bytes
    assert not [
        secret for secret in [*outcomes, *WITHDRAWN_WORDS] if secret.encode() in bundle_bytes
    ]
