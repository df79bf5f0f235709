"""Responses survive reloads, network faults, extra tabs and other browser conditions."""

import json
from uuid import uuid4

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

STUDIES = """{
    "rat": create_test_study(build_task_block("rat", count=2, seconds=120, feedback="none")),
    "short": create_test_study(build_task_block("rat", seconds=3, feedback="none")),
    "brief": create_test_study(build_task_block("rat", seconds=8, feedback="none")),
    "bridge": create_test_study(build_task_block()),
    "aut": create_test_study(build_task_block("aut")),
    "revised": create_test_study(build_task_block("rat", seconds=0, feedback="none")),
    "shared": create_test_study(
        build_task_block("rat", seconds=0, feedback="none"), platform="prolific"
    ),
    "moved": create_test_study(
        build_task_block("rat", seconds=120, feedback="none"), platform="prolific"
    ),
}"""
SET_HIDDEN_SCRIPT = """hidden => {
    Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def read_timer_seconds(page):
    minutes, seconds = page.inner_text("#timer").split(":")
    return 60 * int(minutes) + int(seconds)


def test_trial_resumes_draft_and_deadline_after_reload_and_back(start_study):
    participant = start_study("rat")
    page = participant.page
    page.keyboard.type("chee")  # Reloaded at once, before any draft is due.
    page.reload()
    expect(participant.wait_for_trial().inputs).to_have_value("chee")
    expect(page.locator("#timer")).not_to_have_text("2:00")
    initial_seconds = read_timer_seconds(page)
    page.click("text=Stop or leave")
    page.wait_for_load_state()
    page.go_back()
    expect(participant.wait_for_trial().inputs).to_have_value("chee")
    expect(page.locator("#prompts")).to_contain_text("cottage")
    assert read_timer_seconds(page) <= initial_seconds
    participant.enter_words("se")
    expect(page.locator("#prompts")).to_contain_text("cream")
    [stored] = participant.responses
    assert stored["words"] == ["cheese"]
    assert stored["browser_ms"] >= 1000  # Counted from the first paint, not from the last.


def test_trial_expires_in_hidden_tab_and_keeps_draft(start_study):
    participant = start_study("short")
    participant.page.keyboard.type("chees")
    participant.page.evaluate(SET_HIDDEN_SCRIPT, True)
    participant.expect_text("Time is up")
    participant.page.wait_for_selector("#intro")  # No trial starts while the tab is hidden.
    [stored] = participant.responses
    assert (stored["words"], stored["timed_out"], stored["tab_switches"]) == (["chees"], True, 1)
    assert 3000 <= stored["browser_ms"] < 4500


def test_delayed_response_is_stored_with_browser_and_server_times(start_study):
    participant = start_study("short")
    page = participant.page
    page.context.set_offline(True)
    participant.enter_words("cheese")
    participant.expect_text("The connection is down")
    page.wait_for_timeout(8500)  # Exceeds the time limit and the grace period.
    page.context.set_offline(False)
    participant.expect_text("DONE")
    [stored] = [response for response in participant.responses if response["counts"]]
    assert (stored["words"], stored["late"], stored["timed_out"]) == (["cheese"], False, False)
    assert stored["browser_ms"] < 3000 < 8000 < stored["server_ms"]


def test_outbox_survives_server_errors_and_reload(start_study, routed_page):
    participant = start_study("rat", page=routed_page)
    page = participant.page
    page.route("**/response/", lambda route: route.fulfill(status=502, body="Bad gateway"))
    participant.enter_words("cheese")
    participant.expect_text("The connection is down")
    page.reload()
    participant.expect_text("The connection is down")
    assert participant.responses == []
    page.unroute("**/response/")
    expect(page.locator("#prompts")).to_contain_text("cream")
    expect(page.locator("#position")).to_have_text("2 of 2")
    assert [response["words"] for response in participant.responses] == [["cheese"]]


def test_outbox_sends_unversioned_record_and_keeps_newer_version(start_study):
    participant = start_study("rat")
    page = participant.page
    prefix = f"bisociate:{page.get_attribute('#offline', 'data-person')}:"
    page.reload()  # The server renders the open trial's id.
    trial_id, newer_id = page.get_attribute("#task", "data-open"), str(uuid4())
    page.goto(f"{participant.url}you/")
    unversioned = {"entry": {"words": ["cheese"]}, "isSubmitted": True}
    newer = json.dumps(unversioned | {"version": 2})
    records = {prefix + trial_id: json.dumps(unversioned), prefix + newer_id: newer}
    page.evaluate("records => { Object.assign(localStorage, records); }", records)
    requested_urls = []
    page.on("request", lambda request: requested_urls.append(request.url))
    page.goto(participant.url)
    expect(page.locator("#prompts")).to_contain_text("cream")  # The whole outbox is flushed first.
    assert [response["words"] for response in participant.responses] == [["cheese"]]
    assert page.evaluate("({ ...localStorage })") == {prefix + newer_id: newer}
    assert not [url for url in requested_urls if newer_id in url]


def test_completion_code_is_hidden_until_outbox_is_empty(start_study, routed_page):
    participant = start_study("rat", page=routed_page)
    page = participant.page
    page.route("**/response/", lambda route: route.abort())
    participant.enter_words("cheese")
    participant.expect_text("The connection is down")
    page.goto(f"{participant.url}stop/")
    participant.click_button("Yes, stop")
    participant.expect_text("will appear once all your answers have arrived")
    expect(page.locator("#completion-code")).to_be_hidden()
    page.unroute("**/response/")
    expect(page.locator("#completion-code")).to_be_visible()
    assert [response["words"] for response in participant.responses if response["counts"]] == [
        ["cheese"]
    ]


def test_outbox_resends_response_after_renewed_consent(start_study, site, study_slugs):
    participant = start_study("revised")
    revise = "import_string('instrument.studies.services.consent.revise_consent')"
    study = f"Enrolment.objects.filter(study__slug={study_slugs['revised']!r})[0].study"
    site.evaluate(
        f"{revise}({study}, 'New terms.')", "from django.utils.module_loading import import_string"
    )
    participant.page.keyboard.insert_text("cheese")
    participant.page.keyboard.press("Enter")
    participant.expect_text("This form has changed")
    assert participant.responses == []
    participant.click_button("I agree")
    participant.expect_text("DONE")
    assert [response["words"] for response in participant.responses] == [["cheese"]]


def test_outbox_keeps_response_while_another_participant_uses_browser(
    create_participant, study_slugs
):
    first = create_participant(study_slugs["shared"]).give_consent("?PROLIFIC_PID=a1").start_trial()
    second = create_participant(study_slugs["shared"], first.page.context.new_page()).give_consent(
        "?PROLIFIC_PID=b2"
    )
    expect(second.page.locator("#start")).to_be_visible()
    first.page.keyboard.insert_text("cheese")
    with first.page.expect_response("**/response/") as response_info:
        first.page.keyboard.press("Enter")
    assert response_info.value.status == 404
    first.expect_text("Before you begin")
    first.click_button("I agree")
    first.expect_text("DONE")
    assert [response["words"] for response in first.responses] == [["cheese"]]


def test_response_from_second_device_wins_despite_clock_skew(
    create_participant, study_slugs, routed_page
):
    laptop = create_participant(study_slugs["moved"]).give_consent("?PROLIFIC_PID=a1").start_trial()
    laptop.type_and_wait_for_draft("milk")
    page = routed_page
    page.clock.install(time="2020-01-01")
    page.route("**/draft/**", lambda route: route.abort())
    phone = (
        create_participant(study_slugs["moved"], page)
        .give_consent("?PROLIFIC_PID=a1")
        .wait_for_trial()
    )
    phone.inputs.fill("cheese")
    with page.expect_request("**/response/") as request_info:
        page.clock.fast_forward("03:00")
    assert request_info.value.post_data_json["timed_out"]
    phone.expect_text("DONE")
    assert [response["words"] for response in phone.responses if response["counts"]] == [["cheese"]]


def test_submit_is_idempotent_after_double_click_and_lost_acknowledgement(start_study, routed_page):
    participant = start_study("rat", page=routed_page)
    page = participant.page

    def drop_response(route):
        route.fetch()
        route.abort()

    page.route("**/response/", drop_response, times=1)
    page.keyboard.type("cheese")
    page.dblclick("#submit")
    expect(page.locator("#prompts")).to_contain_text("cream")
    page.keyboard.press("Enter")  # A stray Enter must not skip the next item.
    expect(page.locator("#trial")).to_have_attribute("data-state", "open")
    assert [response["words"] for response in participant.responses] == [["cheese"]]


def test_second_tab_takes_over_trial_without_second_attempt(
    start_study, create_participant, study_slugs
):
    first = start_study("rat")
    first.page.keyboard.type("cheese")
    second = create_participant(study_slugs["rat"], first.page.context.new_page())
    second.page.goto(second.url)
    expect(second.wait_for_trial().inputs).to_have_value("cheese")
    first.expect_text("This is open in another tab")
    second.click_button("Submit")
    expect(second.page.locator("#prompts")).to_contain_text("cream")
    first.click_button("Continue here")
    expect(first.page.locator("#prompts")).to_contain_text("cream")
    assert len(first.responses) == 1


def test_timeout_in_idle_browser_does_not_discard_response(
    start_study, create_participant, study_slugs
):
    first = start_study("brief")
    first.type_and_wait_for_draft("ch")
    idle = create_participant(
        study_slugs["brief"], storage_state=first.page.context.storage_state()
    )
    idle.page.goto(idle.url)
    first.page.context.set_offline(True)
    first.enter_words("eese")
    idle.expect_text("DONE")
    first.page.context.set_offline(False)
    first.expect_text("DONE")
    assert [response["words"] for response in first.responses if response["counts"]] == [["cheese"]]


def test_inputs_are_disabled_until_prompts_arrive(create_participant, study_slugs, routed_page):
    participant = create_participant(study_slugs["rat"], page=routed_page).give_consent()
    participant.page.route("**/trials/", lambda route: route.abort())
    participant.click_button("Start")
    expect(participant.inputs).to_be_disabled()
    expect(participant.inputs).to_be_focused()
    participant.page.unroute("**/trials/")
    expect(participant.inputs).to_be_enabled()


@pytest.mark.parametrize("name", ["rat", "bridge", "aut"])
def test_inputs_are_focused_with_autocorrect_and_translation_off(start_study, name):
    participant = start_study(name)
    expect(participant.inputs.first).to_be_focused()
    expected_attributes = {"autocomplete": "off", "autocorrect": "off", "autocapitalize": "none"}
    for field in participant.inputs.all():
        assert {
            attribute: field.get_attribute(attribute) for attribute in expected_attributes
        } == expected_attributes
        assert field.evaluate("box => box.spellcheck") is False
    assert participant.page.get_attribute("html", "lang") == "en"
    assert participant.page.eval_on_selector("#prompts li", "word => word.translate") is False


def test_input_keeps_focus_between_trials_on_phone(start_study):
    phone = {"width": 360, "height": 740}
    participant = start_study("rat", viewport=phone, screen=phone, has_touch=True, is_mobile=True)
    page = participant.page
    participant.inputs.evaluate("box => { window.blurs = 0; box.onblur = () => window.blurs++; }")
    page.keyboard.type("cheese")
    page.tap("#submit")
    expect(page.locator("#prompts")).to_contain_text("cream")
    expect(participant.inputs).to_be_focused()
    expect(participant.inputs).to_have_value("")
    assert page.evaluate("blurs") == 0
    assert participant.responses[0]["on_phone"] is True


def test_pastes_tab_switches_and_timings_are_recorded_without_rejection(start_study):
    participant = start_study("rat", permissions=["clipboard-read", "clipboard-write"])
    page = participant.page
    for is_hidden in (True, False, True, False):
        page.evaluate(SET_HIDDEN_SCRIPT, is_hidden)
    page.wait_for_timeout(300)
    page.evaluate("navigator.clipboard.writeText('cheese')")
    page.keyboard.press("Control+V")
    page.keyboard.press("Enter")
    expect(page.locator("#prompts")).to_contain_text("cream")
    [stored] = participant.responses
    assert (stored["words"], stored["pastes"], stored["tab_switches"]) == (["cheese"], 1, 2)
    assert 250 <= stored["first_key_ms"] <= stored["browser_ms"] <= stored["server_ms"]
    assert stored["on_phone"] is False


@pytest.mark.parametrize("name", ["rat", "bridge", "aut"])
def test_ime_enter_only_confirms_composition(start_study, name):
    participant = start_study(name)
    cdp_session = participant.page.context.new_cdp_session(participant.page)
    cdp_session.send(
        "Input.imeSetComposition", {"text": "なみ", "selectionStart": 2, "selectionEnd": 2}
    )
    enter_event = {
        "type": "rawKeyDown",
        "key": "Enter",
        "code": "Enter",
        "windowsVirtualKeyCode": 229,
    }
    cdp_session.send("Input.dispatchKeyEvent", enter_event)
    cdp_session.send("Input.insertText", {"text": "波"})
    cdp_session.send(
        "Input.dispatchKeyEvent", enter_event
    )  # Safari's comes after the composition has ended.
    expect(participant.inputs.first).to_be_focused()
    expect(participant.inputs.first).to_have_value("波")
    assert participant.page.get_attribute("#trial", "data-state") == "open"


def test_server_withholds_cues_before_trial_and_solutions_without_feedback(
    create_participant, study_slugs, routed_page
):
    participant, bodies = create_participant(study_slugs["rat"], page=routed_page), []

    def record_body(route):
        response = route.fetch(max_redirects=0)
        bodies.append(response.text())
        route.fulfill(response=response)

    participant.give_consent()
    participant.page.route(lambda url: "/static/" not in url, record_body)
    participant.page.reload()
    expect(participant.page.locator("#start")).to_be_enabled()
    assert "cottage" not in "".join(bodies)
    participant.start_trial().enter_words("dog")
    expect(participant.page.locator("#prompts")).to_contain_text("cream")
    participant.enter_words("cat")
    participant.expect_text("dog")
    assert "cottage" in "".join(bodies)
    assert "cheese" not in "".join(bodies) + json.dumps(participant.responses)


def test_aut_ideas_are_saved_on_entry_with_timestamps(start_study):
    participant = start_study("aut")
    page = participant.page
    participant.enter_words("build a wall")
    participant.type_and_wait_for_draft("grind it into paint")
    page.evaluate("localStorage.clear()")  # Forces the draft to be restored from the server.
    page.reload()
    expect(participant.wait_for_trial().inputs).to_have_value("grind it into paint")
    expect(page.locator("#ideas li")).to_have_text(["build a wall"])
    participant.click_button("Add")
    participant.click_button("Finish")
    participant.click_button("Finish")
    expect(page.locator("[data-score=fluency]")).to_have_text("2")
    [stored] = participant.responses
    assert stored["words"] == ["build a wall", "grind it into paint"]
    assert 0 < stored["word_ms"][0] < stored["word_ms"][1] <= stored["browser_ms"]
