"""The page object and fixtures of the participants' browser tests."""

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=20_000)  # Allows for a loaded machine.


class ParticipantPage:
    """Page object for one participant in one study."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        self.inputs = page.locator("#trial input")

    def click_button(self, name):
        button = self.page.get_by_role("button", name=name, exact=True)
        button.wait_for()
        self.page.dispatch_event("body", "input")  # Ends the cooldown, which `click` would await.
        button.click()
        # A click can return before Chromium commits the navigation. A reload then fails.
        self.page.wait_for_load_state()

    def give_consent(self, query=""):
        self.page.goto(self.url + query)
        self.click_button("I agree")
        return self

    def start_trial(self):
        self.click_button("Start")
        return self.wait_for_trial()

    def wait_for_trial(self):
        self.page.wait_for_selector("#trial[data-state=open]")
        return self

    def enter_words(self, *words):
        for word in words:
            self.page.keyboard.type(word)
            self.page.keyboard.press("Enter")

    def expect_text(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()

    def type_and_wait_for_draft(self, text):
        def is_draft_with_text(response):
            return response.ok and "/draft/" in response.url and text in response.request.post_data

        with self.page.expect_response(is_draft_with_text):
            self.page.keyboard.type(text)

    @property
    def responses(self):
        """The stored responses, from the participant's own data download."""
        return self.page.request.get(f"{self.url}answers.json").json()["responses"]


@pytest.fixture
def create_participant(site, new_page):
    def create_page(slug, page=None, **options):
        return ParticipantPage(page or new_page(**options), f"{site.url}/s/{slug}/")

    return create_page


@pytest.fixture(scope="module")
def study_slugs(site, request):
    """Create the test module's `STUDIES`, and return their slugs by name."""
    studies = request.module.STUDIES
    return site.evaluate(f"{{name: study.slug for name, study in {studies}.items()}}")


@pytest.fixture
def start_study(create_participant, study_slugs):
    return lambda name, **options: (
        create_participant(study_slugs[name], **options).give_consent().start_trial()
    )


@pytest.fixture
def routed_page(new_page):
    """Return a page whose request interception is enabled for its whole lifetime.

    Chromium can miss requests if interception is enabled during a navigation, and can hang one
    in flight when it is disabled. Other pages omit it, since it disables the HTTP cache.
    """
    page = new_page()
    page.route("**/never-requested", lambda route: route.abort())
    return page
