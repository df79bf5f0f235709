"""Double taps, slow starts, small screens, editing, and erasure from elsewhere, in Chromium."""

import re
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

STUDIES = """{
    "rat": create_test_study(build_task_block("rat", count=2, seconds=15, feedback="none")),
    "aut": create_test_study(build_task_block("aut")),
    "live": create_test_study(build_task_block(feedback="live", seconds=120)),
    "erased": create_test_study(build_task_block("rat", seconds=120)),
    "lab": create_test_study(build_task_block("rat", seconds=0, feedback="none")),
    "dashboard": create_test_study(build_task_block("rat", seconds=0)),
    "pages": create_test_study(
        *({"name": name, "kind": "instructions", "text": f"Page {name}."} for name in "abc")
    ),
}"""
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
# The second click comes as soon as the first has had its effect, whatever the machine's load.
DOUBLE_TAP_SCRIPT = """async ([selector, changedSelector]) => {
    const button = document.querySelector(selector);
    const getText = () => document.querySelector(changedSelector).textContent;
    const initialText = getText();
    button.click();
    while (!getText() || getText() === initialText) await new Promise(requestAnimationFrame);
    button.click();
    return document.querySelector("#trial").dataset.state;
}"""
IS_UNCOVERED_SCRIPT = """element => {
    const box = element.getBoundingClientRect();
    const banner = document.querySelector("#offline").getBoundingClientRect();
    const topmost = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    return box.top >= banner.bottom - 1 && box.bottom <= innerHeight && element.contains(topmost);
}"""


def run_sql(site, statement):
    """Execute `statement` on the site's database, which is faster than starting Django."""
    with closing(sqlite3.connect(site.home / "db.sqlite3", timeout=30)) as database, database:
        database.execute(statement)


def shift_timestamps(site, table, columns, seconds):
    """Move `columns` of every row in `table` into the past by `seconds`."""
    template = "{0} = strftime('%Y-%m-%d %H:%M:%f', {0}, '-{1} seconds')"
    changes = ", ".join(template.format(name, seconds) for name in columns)
    run_sql(site, f"UPDATE {table} SET {changes}")


def test_double_tap_on_pass_skips_one_item(start_study):
    participant = start_study("rat")
    page = participant.page
    expect(page.get_by_role("button", name="Pass")).to_be_enabled()
    assert page.evaluate(DOUBLE_TAP_SCRIPT, ["[formnovalidate]", "#prompts"]) == "open"
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    participant.enter_words("ice")
    participant.expect_text("DONE")
    assert [response["words"] for response in participant.responses] == [[""], ["ice"]]


def test_double_tap_on_continue_skips_no_page(create_participant, study_slugs):
    participant = create_participant(study_slugs["pages"]).give_consent()
    page = participant.page
    participant.expect_text("Page a.")
    page.add_init_script(
        """performance.now = () => 250;
        const clickButton = () => document.querySelector("main button").click();
        addEventListener("DOMContentLoaded", clickButton);"""
    )
    participant.click_button("Continue")
    participant.expect_text("Page b.")
    expect(page.get_by_role("button", name="Continue")).to_be_enabled()
    assert "Page b." in page.request.get(participant.url).text()


def test_uses_can_be_edited_and_removed_and_finish_needs_two_separate_taps(start_study):
    participant = start_study("aut", **PHONE)
    page = participant.page
    participant.enter_words("dorstop", "oops", "build a house, wall, sidewalk", "a door stop")
    page.get_by_role("button", name="Edit “dorstop”").tap()
    page.get_by_role("textbox", name="Edit “dorstop”").fill("doorstop")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Remove “oops”").tap()
    expected = ["doorstop", "build a house, wall, sidewalk", "a door stop"]
    page.reload()
    expect(page.locator("#ideas li")).to_have_text(expected[::-1])
    expect(page.locator("#submit")).to_be_enabled()
    assert page.evaluate(DOUBLE_TAP_SCRIPT, ["#submit", "#message"]) == "open"
    page.tap("#submit")
    participant.expect_text("Counted as one idea with doorstop.")
    expect(page.locator("[data-score=fluency]")).to_have_text("2")
    expect(page.locator(".best li")).to_have_count(2)
    [stored] = participant.responses
    assert (stored["words"], stored["word_ms"]) == (expected, sorted(stored["word_ms"]))


def test_delayed_start_keeps_trial_open_and_response_in_time(
    create_participant, study_slugs, routed_page, site
):
    participant = create_participant(study_slugs["rat"], routed_page).give_consent()
    page = participant.page

    def delay_response(route):
        response = route.fetch()
        shift_timestamps(site, "trials_trial", ["started_at", "deadline"], 11)
        page.evaluate(
            "now = performance.now.bind(performance); performance.now = () => now() + 11e3; 0"
        )
        route.fulfill(response=response)

    page.route("**/trials/", delay_response, times=1)
    with page.expect_response("**/draft/**"):
        participant.start_trial()
    shift_timestamps(site, "trials_trial", ["started_at", "deadline"], 9)
    page.reload()
    participant.wait_for_trial().enter_words("cheese")
    expect(page.locator("#prompts")).to_contain_text("cream")
    [stored] = participant.responses
    assert (stored["words"], stored["late"], stored["timed_out"]) == (["cheese"], False, False)
    assert stored["server_ms"] > 20_000


def test_offline_notice_leaves_timer_visible_and_meter_recovers(start_study):
    participant = start_study("live", **PHONE)
    page = participant.page
    page.context.set_offline(True)
    participant.enter_words("wave")
    with page.expect_event(
        "requestfailed",
        lambda request: request.url.endswith("/draft/") and "song" in request.post_data,
    ):
        page.keyboard.type("song")
    page.keyboard.press("Enter")  # This save replaces the scheduled retry of the meter.
    participant.expect_text("The connection is down")
    for scroll_y in (0, 1000):
        page.evaluate("y => scrollTo(0, y)", scroll_y)
        assert page.locator("#timer").evaluate(IS_UNCOVERED_SCRIPT)
    page.context.set_offline(False)
    expect(page.locator("[data-measure=divergence] dd")).not_to_have_text("–")


def test_erasure_from_another_browser_is_explained_and_clears_storage(start_study, new_page, site):
    participant = start_study("erased")
    page = participant.page
    data_page = page.request.get(f"{participant.url}you/").text()
    other_page = new_page()
    other_page.goto(f"{site.url}/code/")
    other_page.fill("[name=code]", re.search(r'id="own-code"[^>]*>([^<]+)', data_page)[1])
    other_page.get_by_role("button", name="Open my answers").click()
    other_page.get_by_role("link", name="Erase my answers").click()
    other_page.get_by_role("button", name="Yes, erase my answers").click()
    expect(other_page.locator("h1")).to_have_text("Your answers are erased")
    page.keyboard.type("secret")
    participant.expect_text("Your answers were erased.")
    page.wait_for_load_state()
    assert page.evaluate("localStorage.length") == 0


@pytest.mark.parametrize("study_name", ["lab", "dashboard"])
def test_last_screen_left_open_hides_code_after_timeout(start_study, new_page, site, study_name):
    page = new_page()
    page.clock.install()
    participant = start_study(study_name, page=page)
    participant.enter_words("cheese")
    expect(page.locator("#own-code")).to_be_visible()
    page.clock.run_for(1000)  # One poll, which reads the expiry of a loaded fragment.
    shift_timestamps(site, "studies_enrolment", ["ended_at"], 601)
    shift_timestamps(site, "participants_browser", ["proved_at"], 601)
    page.clock.fast_forward("10:05")
    participant.click_button("No, I am new")
    participant.expect_text("Before you begin")


def test_targets_stay_visible_at_each_of_ten_boxes(create_participant, site):
    # Free play is closed while a research study is open.
    run_sql(site, "UPDATE studies_study SET purpose = 'play' WHERE purpose = 'research'")
    participant = create_participant("play", **PHONE).give_consent("?m=10&n=10")
    participant.click_button("Play")
    page = participant.wait_for_trial().page
    run_sql(site, "UPDATE studies_study SET purpose = 'research' WHERE slug LIKE 'study-%'")
    for box in participant.inputs.all():
        box.focus()
        for element in (box, *page.locator("#prompts li").all()[::9]):
            assert element.evaluate(IS_UNCOVERED_SCRIPT)
