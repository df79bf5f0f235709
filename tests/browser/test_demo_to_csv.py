"""From consent to the exported CSV, through the real worker and model."""

import pytest
from playwright.sync_api import expect

from benchmarks import baseline
from scoring.tasks.rat.task import find_solutions
from tests.support.admin import parse_csv_download

pytestmark = pytest.mark.browser

WORDS = ["wave", "soup", "nurse", "journey", "candle"]


def answer_trial(page, choose_words):
    """Submit `choose_words(prompts)`, wait for the dashboard, and return prompts and words."""
    expect(page.locator("#boxes input").first).to_be_focused()
    expect(page.locator("#prompts li").first).to_be_visible()
    prompts, inputs = page.locator("#prompts li").all_inner_texts(), page.locator("#boxes input")
    words = choose_words(prompts)[: inputs.count()]
    for index, word in enumerate(words):
        inputs.nth(index).fill(word)
    page.click("#submit")
    expect(page.locator("#dashboard .dashboard")).to_contain_text(words[0], timeout=30_000)
    page.click("#next")
    return prompts, words


def compute_expected_scores(space, targets, words):
    target_vectors, word_vectors = space.embed(targets), space.embed(words)
    foils = space.embed_matched_foils(targets)
    unmatched_foils = [space.embed(foil) for foil in space.foils(m=len(targets))]
    return {
        "divergence": baseline.divergence(word_vectors),
        "target_divergence": baseline.divergence(target_vectors),
        "fit": baseline.fit(target_vectors, word_vectors),
        "alignment": baseline.alignment(target_vectors, word_vectors, foils),
        "parsimony": baseline.parsimony(target_vectors, word_vectors),
        "recovery": baseline.recovery(target_vectors, word_vectors, space.vectors),
        "alignment_z": baseline.alignment_z(target_vectors, word_vectors, foils),
        "coverage": baseline.coverage(target_vectors, word_vectors, foils),
        "linkage": baseline.linkage(target_vectors, word_vectors, foils),
        "alignment_unmatched": baseline.alignment(target_vectors, word_vectors, unmatched_foils),
    }


def test_demo_responses_are_exported_with_baseline_scores(site, new_page, space):
    participant = new_page()
    participant.goto(f"{site.url}/s/demo/")
    participant.get_by_role("button", name="I agree").click()
    participant.get_by_role("button", name="Continue").click()
    submissions = []
    for word_choosers in (
        [find_solutions],
        [find_solutions] * 4 + [lambda cues: ["giraffe"]],
        [lambda targets: WORDS] * 3,
    ):
        participant.click("#start")
        submissions += [answer_trial(participant, choose_words) for choose_words in word_choosers]
    expect(participant.get_by_role("heading", name="All done")).to_be_visible()

    admin = new_page()
    site.sign_in(admin)
    admin.get_by_role("link", name="Responses and scores").click()
    admin.check("#action-toggle")
    admin.select_option("[name=action]", label="Export the selected responses as CSV")
    with admin.expect_download() as download:
        admin.click("[name=index]")
    rows = parse_csv_download(download.value.path().read_bytes().decode())
    rows.sort(key=lambda row: int(row["trial"]))

    assert [
        (row["prompts"].split("; "), row["response"].split("; ")) for row in rows
    ] == submissions
    assert [row["correct"] for row in rows] == ["TRUE"] * 5 + ["FALSE"] + [""] * 3
    assert [row["practice"] for row in rows] == ["TRUE"] + ["FALSE"] * 8
    assert {(row["space"], row["problem"]) for row in rows} == {(space.identity, "")}
    for row, (cues, words) in zip(rows[:6], submissions[:6], strict=True):
        expected = baseline.simple_alignment(space.embed(cues), space.embed(words)[0])
        assert float(row["simple_alignment"]) == pytest.approx(expected, abs=1e-4)
    for row, (targets, words) in zip(rows[6:], submissions[6:], strict=True):
        expected = compute_expected_scores(space, targets, words)
        assert {name: float(row[name]) for name in expected} == pytest.approx(expected, abs=1e-4)
