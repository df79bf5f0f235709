"""The upload page and the API documentation, in Chromium."""

import pytest

from scoring.tables import read_table

pytestmark = pytest.mark.browser


def test_upload_is_scored_by_worker_process(site, page, tmp_path):
    source = tmp_path / "answers.csv"
    source.write_text("id,cues,Q7\n007,cottage/swiss/cake,cheese\n")
    site.sign_in(page)
    page.goto(f"{site.url}/admin/scorer/upload/add/")
    page.set_input_files("[name=source]", source)
    page.select_option("[name=task]", "rat")
    page.get_by_role("button", name="Preview").click()
    page.select_option("[name=answer_column]", "Q7", timeout=90_000)
    page.get_by_role("button", name="Update the preview").click()
    page.get_by_role("cell", name="cheese").wait_for(timeout=90_000)
    page.get_by_role("button", name="Score", exact=True).click()
    with page.expect_download(timeout=90_000) as download:
        page.get_by_role("link", name="Download the scored file").click(timeout=90_000)
    table = read_table(download.value.path())
    assert (table.get_column("id"), table.get_column("correct")) == (["007"], ["TRUE"])


def test_api_docs_load_under_csp_without_external_requests(site, page):
    requested_urls, errors = [], []
    page.on("request", lambda request: requested_urls.append(request.url))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    response = page.goto(f"{site.url}/api/docs/")
    page.get_by_text("Score one answer or a batch").click()
    page.get_by_text("requests a minute for each researcher").wait_for()
    assert "unsafe" not in response.headers["content-security-policy"]
    assert not errors
    assert all(url.startswith((site.url, "data:")) for url in requested_urls)
