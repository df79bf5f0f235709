"""The bridge's verdict, as a participant reads it."""

import random
import re

import pytest
from django.template.loader import render_to_string
from django.utils.html import strip_tags

from instrument.feedback.verdicts import format_verdict
from scoring import load_space
from scoring.tasks import get_feedback
from scoring.tasks.base import Answer
from scoring.tasks.feedback import Connection, Verdict

# Model-labelled: the targets, then a good, a middling and a bad answer.
GRADED_ANSWERS = [
    ("ocean music", "wave melody", "sea song", "pencil lawyer"),
    ("winter kitchen letter", "freezer recipe card", "snow oven envelope", "spoon taxes purple"),
    ("garden doctor train moon", "herb shuttle", "flower nurse", "sock invoice"),
    ("rainbow stadium", "arch flags", "colourful football", "onion tax"),
    ("pond tent", "mosquito camping", "frog canvas", "algebra piano"),
    ("market forest", "timber mushroom", "shop tree", "elbow comet"),
    ("mountain bicycle", "trail helmet uphill", "peak pedal cliff", "butter opera ink"),
    ("money ring", "gold diamond dowry", "cash circle coin", "carrot cloud sleep"),
    ("rabbit root", "carrot burrow", "hare stem", "laptop justice"),
    ("umbrella boat rope", "storm sail anchor", "rain ship pencil", "cheese grammar fever"),
]


def render_dashboard(targets, words):
    feedback, space = get_feedback("bridge"), load_space("associative")
    answer = Answer(targets, words, n=len(words))
    result = feedback.task.score(answer, space)
    assert not result.problem
    dashboard = feedback.explain_result(answer, result, space) | {"answer": answer}
    return dashboard, render_to_string("tasks/bridge/dashboard.html", {"dashboard": dashboard})


def get_text(html):
    return " ".join(strip_tags(html).split())


def test_verdict_orders_good_middling_and_bad_answers():
    good, middling, bad = (
        [
            render_dashboard(row[0].split(), row[grade].split())[0]["verdict"].level
            for row in GRADED_ANSWERS
        ]
        for grade in (1, 2, 3)
    )
    assert set(bad) == {"weak"}
    assert "weak" not in good + middling
    assert good.count("works") >= 7 > 1 >= middling.count("works")


@pytest.mark.parametrize("seed", range(12))
def test_dashboard_sentences_agree_with_diagram_at_any_size(seed):
    generator, space = random.Random(seed), load_space("associative")
    m, n = (10, 10) if seed == 0 else (generator.randint(1, 10), generator.randint(1, 10))
    targets = generator.sample([row[0].split()[-1] for row in GRADED_ANSWERS], m)
    related = render_dashboard(targets, ["zebra"])[0]["machine_words"]
    pool = [*related, *" ".join(text for row in GRADED_ANSWERS for text in row[1:]).split()]
    words = []
    for word in generator.sample(pool, len(pool)):
        if len(words) < n and not get_feedback("bridge").task.find_refusals(
            Answer(targets, [*words, word]), space
        ):
            words.append(word)
    dashboard, html = render_dashboard(targets, words)

    curves = re.findall(r'd="M0 ([\d.]+)C.*? 100 ([\d.]+)"', html)
    drawn = {
        (targets[int(float(start) * m / 100)], words[int(float(end) * n / 100)])
        for start, end in curves
    }
    linked = {word: [t for t in targets if (t, word) in drawn] for word in words}
    verdict, tip = dashboard["verdict"], dashboard["tip"]
    assert set(verdict.reached) == {target for target, _ in drawn}
    assert set(verdict.unreached) == set(targets) - set(verdict.reached)
    assert verdict.connections == [Connection(*item) for item in linked.items() if len(item[1]) > 1]
    assert dashboard["idle_words"] == [word for word in words if not linked[word]]
    assert ("Every word has a job" in html) == (all(linked.values()) and min(m, n) > 1)
    if tip["kind"] == "connect":
        assert not {tip["target"], tip["other"]} <= set(linked[tip["word"]])
        assert tip["target"] != tip["other"]
        assert tip["target"] in (verdict.unreached or targets)


def test_dashboard_opens_with_verdict_that_names_the_connection():
    _, html = render_dashboard(["ocean", "music"], ["wave", "melody"])
    text = get_text(html)
    verdict = (
        "This bridge works It reaches ocean and music. The word wave connects ocean and music."
    )
    assert text.index(verdict) < text.index("Divergence")
    assert "about as far apart as in other answers that reach these targets" in text


def test_dashboard_does_not_praise_one_accidental_link():
    _, html = render_dashboard(["winter", "kitchen", "letter"], ["spoon", "taxes", "purple"])
    assert "does not hold yet It reaches kitchen, but not winter and letter." in get_text(html)


def test_dashboard_escapes_targets():
    _, html = render_dashboard(["ocean", "a<b>c"], ["wave", "melody"])
    assert "<b>" not in html
    assert "a&lt;b&gt;c" in html


def test_format_verdict_lists_further_connections_by_word():
    connections = [Connection(word, ["x", "y"]) for word in "abcde"]
    text = format_verdict(Verdict("works", ["x", "y"], [], connections))["text"]
    assert text.endswith("The word c connects x and y. Further connections come from d and e.")
