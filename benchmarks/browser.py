"""Time a participant's interactions in Chromium, against a site started on loopback.

python -m benchmarks.browser
"""

import random
from collections import defaultdict
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from benchmarks.answers import generate_rows
from scoring.words import get_reference_vocabulary, get_roots
from tests.support.site import Site, launch_chromium

TRIAL_COUNT = 5
# Task name, prompt count, and count of typed words or ideas.
CASES = [("bridge", 3, 3), ("bridge", 30, 30), ("rat", 3, 1), ("dat", 0, 10)]
CASES += [("aut", 1, 5), ("aut", 1, 50)]

# Returns the ms from `event` on `control` to the first frame that contains `result`.
MEASURE_LATENCY_SCRIPT = """async ([control, event, result]) => {
  dispatchEvent(new Event("input")); // Ends the cooldown, which would swallow the click.
  const start = performance.now();
  document.querySelector(control).dispatchEvent(new MouseEvent(event, { bubbles: true }));
  do await new Promise(requestAnimationFrame);
  while (!document.querySelector(result));
  return performance.now() - start;
}"""


def sample_unrelated_words(word_count, rng):
    words, used_lemmas = [], set()
    while len(words) < word_count:
        word = rng.choice(get_reference_vocabulary())
        if word.isalpha() and not used_lemmas & get_roots(word):
            words.append(word)
            used_lemmas |= get_roots(word)
    return words


def open_study(site, task, prompts, n, feedback, slug):
    item = {"prompts": prompts, "n": None if task == "aut" else n}
    item["solutions"] = ["cheese"] if task == "rat" else []
    item_set = {"slug": slug, "name": slug, "task": task, "citation": "", "items": [item]}
    block = {"name": "task", "kind": "task", "item_set": slug, "feedback": feedback}
    design = {"format": 1, "title": slug, "consent": "I agree.", "blocks": [block]}
    site.evaluate(f"open_study(create_study({design | {'item_sets': [item_set]}!r}, {slug!r}))")


def time_trial(page, url, task, words, durations):
    page.goto(url)
    page.get_by_role("button", name="I agree").click()
    page.wait_for_selector("#start:enabled")
    durations["page"].append(
        page.evaluate("performance.getEntriesByType('navigation')[0].duration")
    )
    durations["start"].append(
        page.evaluate(MEASURE_LATENCY_SCRIPT, ["#start", "click", "#trial[data-state=open]"])
    )
    for index, word in enumerate(words):
        page.locator("#trial input").nth(0 if task == "aut" else index).fill(word)
        if task == "aut":
            page.keyboard.press("Enter")
    if page.locator("#meter").count():
        durations["meter"].append(
            page.evaluate(MEASURE_LATENCY_SCRIPT, ["#trial", "change", "#meter:not(.behind)"])
        )
    if task == "aut":
        page.click("#submit")  # An early finish needs a second click to confirm.
    durations["dashboard"].append(
        page.evaluate(MEASURE_LATENCY_SCRIPT, ["#submit", "click", "#dashboard .dashboard"])
    )


def main():
    rng = random.Random(0)
    with TemporaryDirectory() as home, Site(home) as site, sync_playwright() as playwright:
        chromium = launch_chromium(playwright)
        for task, m, n in CASES:
            slug, durations = f"{task}-{n}", defaultdict(list)
            sampled_words = sample_unrelated_words(m + n * TRIAL_COUNT, rng)
            prompts, typed_words = sampled_words[:m], sampled_words[m:]
            if task == "aut":
                prompts, typed_words = (
                    ["brick"],
                    [row[2] for row in generate_rows(task, n * TRIAL_COUNT, seed=n)],
                )
            feedback = "live" if task in ("bridge", "dat") else "after"
            open_study(site, task, prompts, n, feedback, slug)
            for trial in range(TRIAL_COUNT):
                with chromium.new_context() as context:
                    words = typed_words[trial * n : (trial + 1) * n]
                    time_trial(context.new_page(), f"{site.url}/s/{slug}/", task, words, durations)
            figures = [
                f"{name} {median(values):.0f} ({values[0]:.0f})"
                for name, values in durations.items()
            ]
            print(f"{task}, {n} words. Median ms (first participant): {', '.join(figures)}")


if __name__ == "__main__":
    main()
