"""The live meter, the self-rating and the dashboard, in Chromium."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

STUDIES = """{
    "bridge": create_test_study(build_task_block(feedback="after", ask_self_rating=True)),
    "live": create_test_study(build_task_block(feedback="live")),
    "reopened": create_test_study(
        build_task_block("rat", count=2, seconds=0, ask_self_rating=True)
    ),
    "percentiles": create_test_study(build_task_block()),
}"""


def test_percentile_of_tied_responses_is_50(start_study, site, study_slugs):
    participant = start_study("percentiles")
    study = f"Enrolment.objects.filter(study__slug={study_slugs['percentiles']!r})[0].study"
    allow_test_host = "__import__('django.conf').conf.settings.ALLOWED_HOSTS.append('testserver')"
    site.evaluate(
        f"[{allow_test_host}, [enrol({study}).answer(['wave', 'song']) for _ in range(20)]]"
    )
    site.evaluate("run_jobs()")
    participant.enter_words("wave", "song")
    expect(participant.page.get_by_text("Above 50% of 20 other people")).to_have_count(3)


def test_validation_error_shows_at_input_and_self_rating_precedes_feedback(start_study):
    participant = start_study("bridge")
    page = participant.page
    participant.enter_words("wave", "oceans")
    expect(page.locator("#note-2")).to_contain_text("“oceans” is a form of “ocean”")
    expect(participant.inputs.nth(1)).to_be_focused()
    expect(participant.inputs.first).to_have_value("wave")
    participant.inputs.nth(1).fill("song")
    participant.click_button("Submit")
    participant.expect_text("How well do you think you did?")
    page.reload()
    page.get_by_role("radio", name="7", exact=True).check()
    expect(page.locator(".dashboard")).to_have_count(0)
    participant.click_button("Continue")
    participant.expect_text("One thing to try")
    page.reload()
    participant.expect_text("One thing to try")
    [stored] = participant.responses
    assert (stored["words"], stored["self_rating"]) == (["wave", "song"], 70)


def test_study_link_resumes_pending_self_rating_and_dashboard(start_study):
    participant = start_study("reopened")
    page = participant.page
    participant.enter_words("cheese")
    participant.expect_text("How well do you think you did?")
    page.goto(participant.url)
    page.get_by_role("radio", name="7", exact=True).check()
    participant.click_button("Continue")
    participant.expect_text("That is it")
    page.goto(participant.url)
    participant.expect_text("That is it")
    participant.click_button("Next")
    participant.wait_for_trial().enter_words("ice")
    page.get_by_role("radio", name="3", exact=True).check()
    participant.click_button("Continue")
    participant.expect_text("That is it")
    participant.click_button("Continue")
    participant.expect_text("DONE")
    page.goto(participant.url)
    participant.expect_text("DONE")
    assert [response["self_rating"] for response in participant.responses] == [70, 30]


def test_meter_ignores_stale_response_and_matches_stored_score(start_study, routed_page):
    participant, intercepted = start_study("live", page=routed_page), []
    page = participant.page
    divergence = page.locator("[data-measure=divergence] dd")
    participant.enter_words("wave", "sonng")
    page.get_by_role("button", name="Use “song”").click()
    expect(divergence).not_to_have_text("–")
    song_divergence = divergence.inner_text()

    page.route("**/draft/", lambda route: intercepted.append((route, route.fetch())), times=1)
    participant.inputs.nth(1).fill("tide")
    page.keyboard.press("Enter")
    while not intercepted:
        page.wait_for_timeout(50)
    participant.inputs.nth(1).fill("violin")
    page.keyboard.press("Enter")
    expect(divergence).not_to_have_text(song_divergence)
    violin_divergence = divergence.inner_text()
    [(route, stale_response)] = intercepted
    assert f"{stale_response.json()['meter']['values']['divergence']:.2f}" != violin_divergence
    route.fulfill(response=stale_response)
    page.wait_for_timeout(200)
    expect(divergence).to_have_text(violin_divergence)
    expect(page.locator("#announcer")).to_contain_text(f"Divergence {violin_divergence}.")
    participant.click_button("Submit")
    expect(page.locator("[data-score=divergence]")).to_have_text(violin_divergence)


def test_meter_shows_last_reading_while_typing_continues(start_study, routed_page):
    participant, intercepted = start_study("live", page=routed_page), []
    page = participant.page
    page.route("**/draft/", lambda route: intercepted.append((route, route.fetch())))
    participant.enter_words("wave")
    while not intercepted:
        page.wait_for_timeout(50)
    page.keyboard.type("so")
    route, response = intercepted[0]
    route.fulfill(response=response)
    alignment = page.locator("#meter.behind [data-measure=alignment] dd")
    expect(alignment).to_have_text(f"{response.json()['meter']['values']['alignment']:.2f}")
    page.unroute_all(behavior="ignoreErrors")


def test_meter_failure_does_not_block_submission(start_study, routed_page):
    participant = start_study("live", page=routed_page)
    participant.page.route("**/draft/**", lambda route: route.fulfill(status=500, body=""))
    participant.enter_words("wave", "song")
    participant.click_button("Submit")
    participant.expect_text("One thing to try")


def test_meter_shows_dashboard_verdict_and_hints_on_phone(start_study):
    participant = start_study("live", viewport={"width": 360, "height": 740})
    page = participant.page
    participant.enter_words("wave", "melody")
    verdict = "It reaches ocean and music. The word wave connects ocean and music."
    expect(page.locator("#verdict")).to_have_text(f"This bridge works. {verdict}")
    expect(page.locator("#prompts .reached")).to_have_count(2)
    participant.expect_text("unlike each other")
    participant.click_button("Submit")
    expect(page.locator(".bridge-verdict p")).to_have_text(verdict)
