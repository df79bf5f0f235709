"""The admin in a browser: markup that varies with Django's version, and repeated or stale forms."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

IMPORTS = "from instrument.studies.models import Study"


@pytest.fixture
def draft_url(site, page):
    pk = site.evaluate("Study.objects.get(slug='feedback-experiment').pk", IMPORTS)
    site.sign_in(page)
    return f"{site.url}/admin/studies/study/{pk}"


def test_other_platform_field_is_hidden_unless_invalid(draft_url, page):
    page.goto(f"{draft_url}/change/")
    page.select_option("#id_platform", "sona")
    page.fill("#id_sona_site", "not a site")
    page.select_option("#id_platform", "prolific")
    expect(page.locator("#id_sona_site")).to_be_hidden()
    page.click("[name=_save]")
    expect(page.locator(".field-sona_site .errorlist")).to_be_visible()


def test_custom_breadcrumbs_match_django_style(site, draft_url, page):
    def get_breadcrumb_color(url):
        page.goto(url)
        return page.locator(".breadcrumbs").evaluate("bar => getComputedStyle(bar).backgroundColor")

    default_color = get_breadcrumb_color(f"{site.url}/admin/auth/user/")
    assert get_breadcrumb_color(f"{draft_url}/overview/") == default_color
    assert get_breadcrumb_color(f"{site.url}/admin/items/itemset/import/") == default_color


def test_forbidden_page_links_to_admin(site, draft_url, page):
    assert page.goto(f"{site.url}/admin/trials/response/add/").status == 403
    expect(page.get_by_role("link", name="Back to the admin")).to_be_visible()


def double_click(page, button_name):
    """Click twice, so that the server handles both requests and the page sees only the second."""
    responses = []

    def withhold_first_response(route):
        if route.request.method == "POST" and not responses:
            responses.append(route.fetch(max_redirects=0))
        else:
            route.continue_()

    button = page.get_by_role("button", name=button_name, exact=True)
    button.scroll_into_view_if_needed()
    box = button.bounding_box()
    page.route("**/admin/**", withhold_first_response)
    page.mouse.click(box["x"] + 5, box["y"] + 5)
    while not responses:
        page.wait_for_timeout(20)
    with page.expect_event("load"):
        page.mouse.click(box["x"] + 5, box["y"] + 5)
    page.unroute("**/admin/**")


def test_double_click_acts_once_and_reports_success(page, draft_url):
    page.goto(f"{draft_url}/clone/")
    page.fill("[name=slug]", "copy")
    double_click(page, "Create draft")
    expect(page.locator(".messagelist li")).to_have_text(["Your draft is ready."])

    page.fill("[name=participants]", "2")
    double_click(page, "Simulate")
    page.get_by_role("link", name="Log", exact=True).click()
    expect(page.get_by_text("Simulated 2 participants.")).to_have_count(1)


def test_reload_keeps_the_new_api_token(site, page):
    site.sign_in(page)
    page.goto(f"{site.url}/admin/scorer/apitoken/")
    page.get_by_role("button", name="Make a token").click()
    token = page.locator("#token").inner_text()
    page.reload()
    expect(page.locator("#token")).to_have_text(token)


def test_stale_settings_tab_keeps_both_edits(page, draft_url):
    stale_tab = page.context.new_page()
    for tab in (page, stale_tab):
        tab.goto(f"{draft_url}/change/")
    page.fill("[name=consent]", "Approved text.\n\nSecond paragraph.")
    page.fill("[name=quota]", "20")
    page.get_by_role("button", name="Save", exact=True).click()
    page.wait_for_url("**/overview/")

    stale_tab.fill("[name=title]", "Typed title")
    stale_tab.get_by_role("button", name="Save", exact=True).click()
    expect(stale_tab.get_by_text("Quota is now “20”.")).to_be_visible()
    expect(stale_tab.locator("[name=consent]")).to_have_value("Approved text.\n\nSecond paragraph.")
    stale_tab.get_by_role("button", name="Save", exact=True).click()

    stale_tab.get_by_role("link", name="Log", exact=True).click()
    expect(stale_tab.locator(".field-action")).to_have_text(
        [
            "Title was changed from “Connecting words” to “Typed title”.",
            "Quota was changed from empty to “20”.",
            "Consent form was changed.",
        ]
    )
