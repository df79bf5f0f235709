"""The responses, uncounted and words tables."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import chain, zip_longest

from django.db.models import QuerySet

from instrument.rating.rubrics import WHOLE_RESPONSE_POSITION
from instrument.research.exports import schema, scores
from instrument.research.exports.schema import ExportTable, Field, Record, Selection, prefix_lookups
from instrument.research.exports.scores import get_or_create_export_scoring, read_scored_batches
from instrument.research.exports.tables import participants, trials
from instrument.research.exports.tables.ratings import RATING_COLUMNS, UNRATED, read_rating_means
from instrument.research.exports.tables.trials import join_words
from instrument.studies.models import Study
from instrument.trials.models import Response
from scoring.tables import iter_csv_lines
from scoring.tasks.base import Column

SCORE_COLUMNS = schema.merge_task_columns(lambda task: (*task.columns, *task.summary_columns))
WORD_SCORE_COLUMNS = schema.merge_task_columns(lambda task: task.word_columns)
SCORING_COLUMNS = [
    Column("space", "The embedding space and its revision. Never pool scores across spaces.", str),
    Column("scorer", "The version of the task's scoring code.", str),
]

RESPONSE_COLUMNS = [
    Column("study", "The study's short name.", str),
    *prefix_lookups("trial", *trials.TRIAL_FIELDS),
    *participants.KIND_COLUMNS,
    Field("feedback", "The block's feedback: none, end, after or live.", str, "trial__feedback"),
    *prefix_lookups("trial", trials.ITEM),
    trials.PROMPTS,
    Column("m", "How many cues, targets or objects were shown.", int),
    Field("n", "How many words were asked for. Empty where the person decides.", int, "trial__n"),
    Column("solutions", "The accepted answers, under this scoring's answer key.", str),
    Column(
        "norm_percent_solved",
        "The percentage of the item's norm sample who solved it at this limit.",
    ),
    Column("response", "The words as typed, with semicolons between the boxes.", str),
    Column("response_cleaned", "The same in lower case, without outer punctuation.", str),
    Field("limit_seconds", "The time limit, with any extra time.", int, "trial__seconds"),
    Field("timed_out", "The limit passed before the person submitted.", bool),
    Field("late", "It reached the server after the limit, its grace and any start delay.", bool),
    Field("from_draft", "The server closed the trial from its last draft.", bool),
    Field("counts", "It is the one response of its trial to analyse.", bool),
    *prefix_lookups("trial", trials.STARTED_AT),
    Field("received_at", "When the server stored the response.", datetime),
    Field("server_ms", "From sending the item to receiving this, on the server.", int),
    Field("browser_ms", "Response time from the item's paint, in the browser.", int),
    Field("first_key_ms", "From that paint to the first keystroke.", int),
    Field("pastes", "How often text was pasted into the boxes.", int),
    Field("tab_switches", "How often the page was hidden during the trial.", int),
    Field("on_phone", "The browser looked like a phone's.", bool),
    Field("self_rating", "How well they thought they did, 0 to 100.", int, "trial__self_rating"),
    Field(
        "feedback_shown_at",
        "When feedback on the stored answer was first shown.",
        datetime,
        "trial__feedback_shown_at",
    ),
    *SCORE_COLUMNS,
    Column("problem", "Why scores are missing.", str),
    *SCORING_COLUMNS,
    *RATING_COLUMNS,
    *prefix_lookups("trial__enrolment", *participants.SUBMISSION_FIELDS),
]


def _iter_responses(
    selection: Selection, subset: QuerySet[Response] | None = None, *, counts: bool = True
) -> Iterator[Record]:
    """Yield a record for each response in `subset`, or else in `selection`.

    Summary scores are always computed over the whole of `selection`.
    """
    responses = selection.get_responses(counts=counts) if subset is None else subset
    extra_solutions = selection.scoring.extra_solutions if selection.scoring else {}
    defaults = dict.fromkeys(column.name for column in SCORE_COLUMNS)
    summaries = scores.compute_summaries(selection) if counts and responses.exists() else {}
    kind_lookup = f"trial__enrolment__{participants.KIND_LOOKUP}"
    lookups = (kind_lookup, "words", "cleaned", "trial__prompts", "trial__solutions", "trial__norm")
    for batch in read_scored_batches(responses, selection.scoring, RESPONSE_COLUMNS, *lookups):
        ratings = read_rating_means(batch)
        for record in batch:
            accepted = extra_solutions.get(record["trial__item_key"], [])
            yield {
                **record,
                **defaults,
                "study": selection.study.slug,
                **participants.get_kind_flags(record[kind_lookup]),
                "prompts": join_words(record["trial__prompts"]),
                "m": len(record["trial__prompts"]),
                "solutions": join_words(record["trial__solutions"] + accepted),
                "norm_percent_solved": (record["trial__norm"] or {}).get("percent_solved"),
                "response": join_words(record["words"]),
                "response_cleaned": join_words(record["cleaned"]),
                **record["result"].values,
                "problem": record["result"].problem,
                **summaries.get(record["pk"], {}),
                **ratings.get((record["pk"], WHOLE_RESPONSE_POSITION), UNRATED),
            }


RESPONSES = ExportTable(
    "responses",
    "One row for each trial that was answered or timed out, with its scores.",
    RESPONSE_COLUMNS,
    _iter_responses,
)
UNCOUNTED = ExportTable(
    "uncounted",
    "Second answers to a trial, kept apart so that none is counted twice: drafts that a late "
    "answer replaced, and late answers that came after feedback.",
    RESPONSE_COLUMNS,
    partial(_iter_responses, counts=False),
)


def iter_responses_csv(responses: QuerySet[Response]) -> Iterator[str]:
    """Return CSV lines, with a BOM for Excel, of the counted `responses` from any studies."""
    counted = Response.objects.filter(pk__in=responses.values("pk"), counts=True)
    records = chain.from_iterable(
        _iter_responses(
            Selection(study, get_or_create_export_scoring(study), simulated=True, previews=True),
            counted.filter(trial__enrolment__study=study),
        )
        for study in Study.objects.filter(pk__in=counted.values("trial__enrolment__study"))
    )
    return iter_csv_lines(RESPONSES.header, RESPONSES.build_rows(records), bom=True)


def _iter_words(selection: Selection) -> Iterator[Record]:
    defaults = dict.fromkeys(column.name for column in WORD_SCORE_COLUMNS)
    responses, lookups = selection.get_responses(), ("words", "cleaned", "word_ms")
    for batch in read_scored_batches(responses, selection.scoring, WORDS.columns, *lookups):
        ratings = read_rating_means(batch)
        for record in batch:
            entries = zip_longest(*(record[lookup] for lookup in lookups), record["result"].words)
            for position, (word, cleaned, entered_ms, word_scores) in enumerate(entries, start=1):
                if word and word.strip():
                    yield {
                        **record,
                        **defaults,
                        "position": position,
                        "word": word,
                        "word_cleaned": cleaned,
                        "entered_ms": entered_ms,
                        **(word_scores or {}),
                        **ratings.get((record["pk"], position), UNRATED),
                    }


WORDS = ExportTable(
    "words",
    "One row for each word or idea in the responses table. Empty boxes have none.",
    [
        *prefix_lookups("trial", *trials.TRIAL_FIELDS, trials.ITEM),
        Column("position", "Its box, or its place among the ideas, from 1.", int),
        Column("word", "The word or idea as typed.", str),
        Column("word_cleaned", "The same in lower case, without outer punctuation.", str),
        Column("entered_ms", "When it was entered, from the item's paint.", int),
        *WORD_SCORE_COLUMNS,
        *SCORING_COLUMNS,
        *RATING_COLUMNS,
    ],
    _iter_words,
)
