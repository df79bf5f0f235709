"""The example task of docs/contributing.md, installed in a copy of the source tree."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.support.exports import ExportBundle, parse_csv_rows
from tests.support.site import ROOT, Site

pytestmark = pytest.mark.browser

SOURCE_DIRECTORIES = [
    "fixtures",
    "instrument",
    "participants",
    "scoring",
    "static",
    "templates",
    "tests",
]
WORDS = ["wave", "hand", "glove", "winter", "soup"]
ITEMS = [{"prompts": ["ocean"], "n": 5}]
DESIGN = {
    "format": 1,
    "title": "Chains",
    "consent": "I agree.",
    "seed": 1,
    "blocks": [{"name": "chain", "kind": "task", "item_set": "seeds", "feedback": "after"}],
    "item_sets": [
        {"slug": "seeds", "name": "Seeds", "task": "chain", "citation": "", "items": ITEMS}
    ],
}


@pytest.fixture
def site(tmp_path, space):
    root = tmp_path / "source"
    for directory in SOURCE_DIRECTORIES:
        shutil.copytree(ROOT / directory, root / directory)
    shutil.copy(ROOT / "manage.py", root)
    guide = (ROOT / "docs/contributing.md").read_text()
    files = re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)```", guide, re.MULTILINE | re.DOTALL)
    assert len(files) == 3
    for name, text in files:
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)
    (root / "scoring/tasks/chain/__init__.py").touch()
    with Site(tmp_path, root) as running_site:
        yield running_site


def test_example_task_works_in_site_export_and_command_line(site, page, tmp_path):
    site.evaluate(f"open_study(create_study({DESIGN!r}, 'chains'))")
    (tmp_path / "chain.csv").write_text(f"seed,words\nocean,{'/'.join(WORDS)}\n")
    [scored_row] = parse_csv_rows(
        site.run_command("score", str(tmp_path / "chain.csv"), "--task", "chain")
    )
    wandering = float(scored_row["wandering"])

    page.goto(f"{site.url}/s/chains/")
    page.get_by_role("button", name="I agree").click()
    page.click("#start")
    expect(page.locator("#prompts")).to_have_text("ocean")
    for index, word in enumerate(WORDS):
        page.locator("#boxes input").nth(index).fill(word)
    page.click("#submit")
    expect(page.locator("#dashboard")).to_contain_text(f"lie {wandering:.2f} apart")

    site.run_command("export", "chains", "-o", str(tmp_path / "chains.zip"))
    [exported_row] = ExportBundle(tmp_path / "chains.zip").read_table("responses")
    assert float(exported_row["wandering"]) == pytest.approx(wandering, abs=1e-4)
    site.sign_in(page)
    study_id = site.evaluate("Enrolment.objects.get().study_id")
    page.goto(f"{site.url}/admin/studies/study/{study_id}/results/")
    expect(page.locator("#content")).to_contain_text("wandering", ignore_case=True)
