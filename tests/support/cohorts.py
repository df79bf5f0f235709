"""Random cohorts of participants, as plain records and as the rows that they stand for.

The scores are drawn, not computed, so no expected figure depends on a model.
"""

from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from statistics import mean

from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from instrument.items.models import compute_item_key
from instrument.studies.models import Enrolment, Question, QuestionAnswer, WaveCompletion
from instrument.trials.models import Response, Score, Trial
from participants.models import Participant
from tests.support.studies import build_task_block, create_test_study

EXAMPLE_COUNT = 6
RAT_ITEMS = [{"prompts": [cue, "moon", "star"], "solutions": ["light"], "n": 1} for cue in "abcde"]
BRIDGE_ITEMS = [
    {"prompts": prompts.split(), "n": n}
    for prompts, n in [("sea tune", 2), ("dog law", 2), ("ice oven ink", 3), ("tea war", 1)]
]
# Name, task and items. "warm-up" is a practice block.
BLOCKS = [
    ("warm-up", "rat", RAT_ITEMS[:1]),
    ("puzzles", "rat", RAT_ITEMS[1:]),
    ("first", "bridge", BRIDGE_ITEMS[:1]),
    ("second", "bridge", BRIDGE_ITEMS[1:]),
]
SCORE_NAMES = {
    "rat": ["correct", "simple_alignment"],
    "bridge": ["divergence", "alignment", "parsimony"],
}
QUESTIONS = [
    {"name": "fun", "kind": "likert", "text": "Fun?", "options": "\n".join("abcdef")},
    {"name": "check", "kind": "attention", "text": "Say B", "options": "A\nB", "expected": "B"},
]
SECONDS = 20


@dataclass
class AnswerRecord:
    block: str
    task: str
    item: str  # The prompts, between spaces.
    size: tuple[int, int]
    word: str  # Empty for a blank response.
    scores: dict[str, Fraction] | None  # Empty if unscorable, and None if not yet scored.
    self_rating: int | None
    fields: dict  # Of `Response`.


@dataclass
class ParticipantRecord:
    kind: str
    arm: str | None
    status: str
    has_extra_time: bool
    has_finished_wave: bool
    question_values: dict[str, str]
    answers: list[AnswerRecord] = field(default_factory=list)

    @property
    def analysed_answers(self):
        return [row for row in self.answers if row.fields["counts"] and row.block != "warm-up"]


def for_random_examples(test):
    """Run `test` with `EXAMPLE_COUNT` reproducible values of its argument `random`."""
    options = settings(max_examples=EXAMPLE_COUNT, derandomize=True, deadline=None)
    return options(given(random=st.randoms(use_true_random=True))(test))


@contextmanager
def roll_back_afterwards():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def create_cohort_study(arms):
    item_sets = [
        {"slug": task, "name": task, "task": task, "citation": "", "items": items}
        for task, items in [("rat", RAT_ITEMS), ("bridge", BRIDGE_ITEMS)]
    ]
    blocks = [
        build_task_block(
            name=name,
            item_set=task,
            count=len(items),
            seconds=SECONDS,
            practice=name == "warm-up",
            items=[compute_item_key(task, item["prompts"], item["n"]) for item in items],
        )
        for name, task, items in BLOCKS
    ]
    blocks += [{"name": "note", "kind": "instructions", "arm": arm} for arm in arms]
    blocks += [{"name": "ask", "kind": "questionnaire", "questions": QUESTIONS, "wave": 2}]
    waves = [{"number": 1, "days_after": 0}, {"number": 2, "days_after": 1}]
    return create_test_study(*blocks, arms=arms, waves=waves, item_sets=item_sets)


def create_cohort(study, random):
    """Insert a random cohort into `study`, and return its records."""
    arms = {arm.name: arm for arm in study.arms.all()} | {None: None}
    cohort = [_draw_participant(random, list(arms)) for _ in range(random.choice([2, 9, 16, 24]))]
    blocks = {block.name: block for block in study.blocks.all()}
    questions = {row.name: row for row in Question.objects.filter(block__study=study)}
    rows = defaultdict(list)

    def add_row(model, **fields):
        rows[model].append(row := model(**fields))
        return row

    for number, record in enumerate(cohort):
        enrolment = add_row(
            Enrolment,
            study=study,
            participant=add_row(Participant, kind=record.kind),
            number=number,
            arm=arms[record.arm],
            status=record.status,
            extra_time=record.has_extra_time,
        )
        if record.has_finished_wave:
            add_row(WaveCompletion, enrolment=enrolment, wave=1)
        for name, value in record.question_values.items():
            add_row(QuestionAnswer, enrolment=enrolment, question=questions[name], value=value)
        for index, answer in enumerate(record.answers):
            prompts, n = answer.item.split(), answer.size[1]
            trial = add_row(
                Trial,
                enrolment=enrolment,
                block=blocks[answer.block],
                number=index,
                task=answer.task,
                item_key=compute_item_key(answer.task, prompts, n),
                prompts=prompts,
                n=n,
                seconds=SECONDS,
                practice=answer.block == "warm-up",
                is_open=False,
                self_rating=answer.self_rating,
            )
            words = [answer.word] * n
            response = add_row(
                Response, trial=trial, words=words, cleaned=words, from_draft=False, **answer.fields
            )
            if answer.scores is not None:
                values = dict.fromkeys(SCORE_NAMES[answer.task]) | {
                    name: bool(score) if name == "correct" else float(score)
                    for name, score in answer.scores.items()
                }
                problem = "" if answer.scores else "Unscorable."
                add_row(
                    Score, response=response, scoring=study.scoring, values=values, problem=problem
                )
    for model in (Participant, Enrolment, WaveCompletion, QuestionAnswer, Trial, Response, Score):
        model.objects.bulk_create(rows[model])
    return cohort


def _draw_participant(random, arms):
    question_values = {"fun": random.choice([*"123456", ""]), "check": random.choice("ABB")}
    record = ParticipantRecord(
        kind=random.choice(["real"] * 8 + ["simulated", "preview"]),
        arm=random.choice(arms),
        status=random.choice(Enrolment.Status.values),
        has_extra_time=random.random() < 0.3,
        has_finished_wave=random.random() < 0.5,
        question_values=question_values if random.random() < 0.8 else {},
    )
    blank_rate = random.choice([0, 0.1, 0.1, 1])
    for block, task, items in BLOCKS:
        record.answers += [
            _draw_answer(random, block, task, item, random.random() < blank_rate)
            for item in items
            if random.random() < 0.9
        ]
    return record


def _draw_answer(random, block, task, item, is_blank):
    word = "" if is_blank else random.choice(["light", "light", "café", 'a "b", c'])
    # Multiples of 0.05 often lie on the edge of a bin.
    scores = {name: Fraction(random.randint(0, 20), 20) for name in SCORE_NAMES[task]}
    if is_blank or random.random() < 0.05:
        scores = {}
    if task == "rat":
        scores["correct"] = Fraction(word == "light")
    fields = {
        "counts": random.random() < 0.95,
        "timed_out": random.random() < 0.1,
        "late": random.random() < 0.1,
        "pastes": random.choice([None, 2, *[0] * 10]),
        "tab_switches": random.choice([None, 1, *[0] * 10]),
        "browser_ms": random.choice([None, 999, 1000, *range(2000, 24000, 2000)]),
        "server_ms": random.randint(1000, 30_000),
    }
    return AnswerRecord(
        block,
        task,
        " ".join(item["prompts"]),
        (len(item["prompts"]), item["n"]),
        word,
        scores if random.random() < 0.95 else None,
        random.choice([None, random.randint(0, 100)]),
        fields,
    )


def get_score(answer, name):
    """Return the score `name` of `answer`; None if it has none, or its size makes it constant."""
    is_constant = answer.size[1] == 1 and name in ("divergence", "parsimony")
    return None if is_constant else (answer.scores or {}).get(name)


def group_values(pairs):
    """Return the values of the (key, value) `pairs` by key, without those that are None."""
    groups = defaultdict(list)
    for key, value in pairs:
        if value is not None:
            groups[key].append(value)
    return dict(groups)


def compute_means(pairs):
    return {key: mean(values) for key, values in group_values(pairs).items()}


def count_exact_bins(values, low, high, bin_count):
    """Count `values` in equal bins by comparing them with exact edges."""
    edges = [low + (high - low) * Fraction(index, bin_count) for index in range(1, bin_count)]
    indexes = [sum(value >= edge for edge in edges) for value in values]
    return [indexes.count(index) for index in range(bin_count)]
