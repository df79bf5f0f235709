"""From typing uses, through a rater's blind ratings, to the export."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.exports import ExportBundle

pytestmark = pytest.mark.browser

RATINGS = {"build a wall": "1", "a bed for a hamster": "4", "grind it into red paint": "5"}
PASSWORD = "violet kettle nine"


def submit_uses(page, link, uses):
    page.goto(link)
    page.get_by_role("button", name="I agree").click()
    page.click("#start")
    expect(page.locator("#prompts")).to_contain_text("brick")
    expect(page.locator("#idea")).to_be_focused()
    for use in uses:
        page.keyboard.type(use)
        page.keyboard.press("Enter")
    expect(page.locator("#ideas li")).to_have_count(len(uses))
    page.click("#submit")  # The first click asks for confirmation.
    with page.expect_response("**/response/"):
        page.click("#submit")


def press_and_navigate(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def test_aut_responses_are_rated_by_keyboard_and_exported(site, new_page):
    slug, pk = site.evaluate(
        "[(s := create_test_study(build_task_block('aut', feedback='none'))).slug, s.pk]"
    )
    submit_uses(new_page(), f"{site.url}/s/{slug}/", list(RATINGS))
    submit_uses(new_page(), f"{site.url}/s/{slug}/", ["Build a wall."])

    admin = new_page()
    site.sign_in(admin)
    admin.goto(f"{site.url}/admin/rating/panel/add/?study={pk}")
    admin.select_option("[name=task]", "aut")
    admin.fill("[name=new_rater]", "rater")
    admin.fill("[name=new_password]", PASSWORD)
    admin.click("[name=_save]")
    expect(admin.get_by_text("There are 3 distinct answers")).to_be_visible()

    rater = new_page()
    rater.goto(f"{site.url}/rate/")
    rater.get_by_label("Username").fill("rater")
    rater.get_by_label("Password").fill(PASSWORD)
    press_and_navigate(rater, "Enter")
    with rater.expect_navigation():
        rater.get_by_role("link", name="Rate these").click()
    first_answer = rater.inner_text("h1")
    press_and_navigate(rater, "0")
    assert not Axe().run(rater).response["violations"]
    press_and_navigate(rater, "u")
    assert rater.inner_text("h1") == first_answer
    for _ in RATINGS:
        press_and_navigate(rater, RATINGS[rater.inner_text("h1")])
    expect(rater.locator("h1")).to_have_text("You have rated every answer")

    admin.reload()
    expect(admin.get_by_text("3 of 3")).to_be_visible()
    admin.goto(f"{site.url}/admin/research/export/add/?study={pk}")
    admin.get_by_role("button", name="Export").click()
    with admin.expect_download(timeout=120_000) as download:
        admin.get_by_role("link", name="Download the zip").click(timeout=120_000)
    with ExportBundle(download.value.path()) as bundle:
        words = bundle.read_table("words")
        assert len(bundle.read_table("ratings")) == 3
    mean_ratings = {word["word"]: word["rating_mean"] for word in words}
    assert mean_ratings == {use: f"{value}.0" for use, value in RATINGS.items()} | {
        "Build a wall.": "1.0"
    }
    assert all(1 <= float(word["originality"]) <= 5 and word["entered_ms"] for word in words)
