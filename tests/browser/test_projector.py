"""The projector page in Chromium."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


@pytest.fixture
def projector(site, page):
    site.sign_in(page)
    page.clock.install()
    page.goto(f"{site.url}/admin/classroom/demo/")
    return page


def wait_for_notice(page, text):
    page.clock.run_for(3000)
    expect(page.get_by_role("alert")).to_contain_text(text, use_inner_text=True)


def test_projector_fits_demo_charts_on_screen(site, projector):
    site.run_command("simulate", "demo", "--participants", "8")
    site.evaluate("Participant.objects.update(kind='real')")  # The simulated are not projected.
    projector.reload()
    charts = projector.locator("figure")
    assert charts.count() >= 11
    for width, height in [(1920, 1080), (1280, 720)]:
        projector.set_viewport_size({"width": width, "height": height})
        size = projector.evaluate("[document.body.scrollWidth, document.body.scrollHeight]")
        assert size[0] <= width
        assert size[1] <= height
        assert all(chart.bounding_box()["height"] >= 50 for chart in charts.locator("svg").all())


def test_projector_reports_outage_recovery_and_sign_out(projector):
    projector.context.set_offline(True)
    wait_for_notice(projector, "The site does not answer")
    projector.context.set_offline(False)
    projector.clock.run_for(3000)
    expect(projector.get_by_role("alert")).to_be_hidden()

    projector.context.clear_cookies(name="sessionid")
    wait_for_notice(projector, "Out of date since")
    projector.get_by_role("link", name="Sign in again").click()
    expect(projector.locator("[name=next]")).to_have_value("/admin/classroom/demo/")
