"""Accessibility of each screen (axe, light and dark, 360 px), and keyboard-only use."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

PHONE_OPTIONS = {"viewport": {"width": 360, "height": 740}, "reduced_motion": "reduce"}
AXE_TAGS = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
LIKERT_QUESTION = {"kind": "likert", "text": "It was fun.", "options": "No\nA little\nYes"}
BLOCKS = [
    {
        "name": "example",
        "kind": "example",
        "example": {
            "task": "bridge",
            "prompts": ["pond", "tent"],
            "words": ["lake", "camp", "sea"],
        },
    },
    {"name": "pause", "kind": "break", "title": "Rest", "text": "Go on when you like."},
    {
        "name": "questions",
        "kind": "questionnaire",
        "questions": [
            {"name": "fun", **LIKERT_QUESTION},
            {"name": "age", "kind": "number", "text": "Age", "required": False},
            {"name": "why", "kind": "text", "text": "Why?"},
        ],
    },
]


def assert_accessible(page):
    page.wait_for_load_state()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        results = Axe().run(page, options={"runOnly": AXE_TAGS, "resultTypes": ["violations"]})
        assert results.violations_count == 0, results.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.evaluate("document.getAnimations().length") == 0


def activate_by_keyboard(page, name):
    """Focus the control `name` with Tab, and press Enter."""
    control = page.get_by_role("button", name=name, exact=True).or_(
        page.get_by_role("link", name=name, exact=True)
    )
    expect(control).to_be_enabled()
    for _ in range(20):
        if control.evaluate("control => control === document.activeElement"):
            page.keyboard.press("Enter")
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab never reached “{name}”.")


def test_demo_is_accessible_by_keyboard(create_participant, site):
    participant = create_participant("demo", **PHONE_OPTIONS)
    page = participant.page
    page.goto(site.url)
    assert_accessible(page)
    activate_by_keyboard(page, "Try the demo")
    participant.expect_text("Before you begin")
    assert_accessible(page)
    activate_by_keyboard(page, "I agree")
    activate_by_keyboard(page, "Continue")
    participant.expect_text("Try one first")
    assert_accessible(page)
    activate_by_keyboard(page, "Start")
    participant.wait_for_trial().enter_words("cheese")
    participant.expect_text("That is it")
    assert_accessible(page)
    activate_by_keyboard(page, "Continue")
    activate_by_keyboard(page, "Start")
    assert_accessible(participant.wait_for_trial().page)
    for next_label in ["Next"] * 4 + ["Continue"]:
        participant.wait_for_trial().enter_words("dog")
        participant.expect_text("In the laboratory")
        activate_by_keyboard(page, next_label)
    activate_by_keyboard(page, "Start")
    participant.wait_for_trial().enter_words("wave", "sonng")
    participant.expect_text("not in the dictionary")
    assert_accessible(page)
    activate_by_keyboard(page, "Use “song”")
    activate_by_keyboard(page, "Submit")
    for words in (["snow", "oven", "stamp"], ["herb", "night"]):
        participant.expect_text("One thing to try")
        activate_by_keyboard(page, "Next")
        participant.wait_for_trial().enter_words(*words)
        activate_by_keyboard(page, "Submit")
    participant.expect_text("One thing to try")
    page.get_by_text("Every similarity").press("Enter")
    assert_accessible(page)
    activate_by_keyboard(page, "Continue")
    participant.expect_text("Solved: 0 of 5")
    participant.expect_text("Build more bridges")
    assert_accessible(page)
    assert len(participant.responses) == 9


def test_free_play_and_withdrawal_pages_are_accessible(create_participant, site):
    participant = create_participant(
        "play", permissions=["clipboard-read", "clipboard-write"], **PHONE_OPTIONS
    )
    participant.give_consent("?targets=ocean,music&n=2")
    page = participant.page
    expect(page.locator("[name=targets]")).to_have_value("ocean,music")
    assert_accessible(page)
    participant.click_button("Play")
    for words, next_label in ((["wave", "tide"], "Try again"), (["wave", "violin"], None)):
        participant.wait_for_trial().enter_words(*words)
        participant.click_button("Submit")
        participant.expect_text("One thing to try")
        if next_label:
            participant.click_button(next_label)
            participant.expect_text("Last try: wave, tide")
            assert_accessible(page)
    participant.expect_text("on your last try")
    page.click("text=Copy a link")
    participant.expect_text("Link copied")
    copied_link = page.evaluate("navigator.clipboard.readText()")
    assert copied_link == f"{participant.url}?m=2&n=2&targets=ocean,music"
    assert_accessible(page)
    for path in ("summary/", "stop/", "you/"):
        page.goto(participant.url + path)
        assert_accessible(page)
    page.click("text=Erase my answers")
    assert_accessible(page)
    page.dblclick("text=Yes, erase my answers")
    participant.expect_text("Your answers are erased")
    assert_accessible(page)
    page.goto(participant.url)
    participant.click_button("No, thank you")
    participant.expect_text("Nothing about you has been stored")
    assert_accessible(page)
    for path in ("/nowhere/", "/s/feedback-experiment/", "/code/"):
        page.goto(site.url + path)
        assert_accessible(page)


def test_remaining_task_and_block_pages_are_accessible(create_participant, site):
    task_blocks = (
        "build_task_block('dat', feedback='live', ask_self_rating=True), build_task_block('aut')"
    )
    second_wave = (
        "build_task_block('rat', wave=2), waves=[{'number': 1}, {'number': 2, 'days_after': 7}]"
    )
    slug = site.evaluate(f"create_test_study(*{BLOCKS!r}, {task_blocks}, {second_wave}).slug")
    participant = create_participant(slug, **PHONE_OPTIONS).give_consent()
    page = participant.page
    for text in ("A worked example", "Go on when you like"):
        participant.expect_text(text)
        assert_accessible(page)
        participant.click_button("Continue")
    page.get_by_label("A little").check()
    page.get_by_label("Why?").fill(" ")
    participant.click_button("Continue")
    participant.expect_text("need another look")
    assert_accessible(page)
    page.get_by_label("Why?").fill("Because")
    participant.click_button("Continue")
    participant.expect_text("No proper nouns")
    participant.expect_text("4 minutes")
    participant.start_trial().enter_words(
        "cat", "dog", "cat", "volcano", "spoon", "opera", "moss", "fear", "tax"
    )
    participant.expect_text("is a repeat")
    assert_accessible(page)
    participant.click_button("Submit")
    participant.click_button("Submit")
    participant.expect_text("How well")
    assert_accessible(page)
    for key in ("Tab", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    participant.expect_text("The distance between each pair")
    assert_accessible(page)
    participant.click_button("Continue")
    participant.start_trial().enter_words("build a wall", "asdfgh")
    page.context.set_offline(True)
    participant.enter_words("grind it into paint")
    participant.expect_text("The connection is down")
    assert_accessible(page)
    page.context.set_offline(False)
    participant.click_button("Finish")
    participant.click_button("Finish")
    participant.expect_text("The most original")
    assert_accessible(page)
    participant.click_button("Continue")
    participant.expect_text("The next part opens")
    assert_accessible(page)
    assert participant.responses[0]["self_rating"] == 10
