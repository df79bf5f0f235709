"""The participants, erasures and questionnaires tables."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from django.db.models import Count, F, Func, OuterRef, QuerySet, Subquery

from instrument.research.exports import schema
from instrument.research.exports.schema import ExportTable, Field, Record, Selection, read_records
from instrument.studies.models import Question, QuestionAnswer, WaveCompletion
from instrument.trials.models import Response
from participants.models import Consent
from scoring.tasks.base import Column

_PSEUDONYM_DOC = "A random id, different in each study. It joins the tables."
ARM = Field("arm", "The person's arm. Empty if they were never randomised.", str, "arm__name")
PARTICIPANT_FIELDS = [Field("participant", _PSEUDONYM_DOC, str, "participant__pseudonym"), ARM]
KIND_LOOKUP = "participant__kind"
KIND_COLUMNS = [  # Each is named after a value of `Participant.Kind`.
    Column("simulated", "Made up by the simulator: not a real person.", bool),
    Column("preview", "A researcher's preview: not a participant.", bool),
]
SUBMISSION_FIELDS = [
    Field(
        "submission_status",
        "returned, timed_out, rejected or screened_out, if the person's submission on the "
        "recruitment platform was marked so. A mark excludes nobody.",
        str,
    ),
    Field("submission_wave", "The first wave with such a mark.", int),
]


def get_kind_flags(kind: str) -> Record:
    """Return the values of `KIND_COLUMNS` for the participant kind `kind`."""
    return {column.name: kind == column.name for column in KIND_COLUMNS}


def _count_rows(queryset: QuerySet[Any], enrolment_lookup: str = "enrolment") -> Subquery:
    """Return a subquery that counts the rows of `queryset` that belong to the outer enrolment."""
    rows = queryset.filter(**{enrolment_lookup: OuterRef("pk")})
    return Subquery(rows.order_by().values(total=Func("pk", function="COUNT")))


def _iter_participants(selection: Selection) -> Iterator[Record]:
    consents = Consent.objects.filter(participant=OuterRef("participant")).order_by("-given_at")
    checks = QuestionAnswer.objects.filter(question__kind=Question.Kind.ATTENTION)
    enrolments = selection.enrolments.order_by("pk").annotate(
        consent_version=Subquery(consents.values("form__version")[:1]),
        consented_at=Subquery(consents.values("given_at")[:1]),
        waves_completed=_count_rows(WaveCompletion.objects.all()),
        responses=_count_rows(Response.objects.filter(counts=True), "trial__enrolment"),
        attention_checks=_count_rows(checks),
        attention_checks_passed=_count_rows(checks.filter(value=F("question__expected"))),
    )
    for record in read_records(enrolments, PARTICIPANTS.columns, KIND_LOOKUP, "extra_time"):
        percent = selection.study.extra_time_percent if record["extra_time"] else 0
        yield record | get_kind_flags(record[KIND_LOOKUP]) | {"extra_time_percent": percent}


PARTICIPANTS = ExportTable(
    "participants",
    "One row for everyone who consented, whether or not they were randomised or finished.",
    [
        *PARTICIPANT_FIELDS,
        *KIND_COLUMNS,
        Field("status", "active, waiting (between waves), completed or stopped.", str),
        Field("last_block", "The last block that they reached.", str),
        Field("waves_completed", "How many waves they finished.", int),
        Field("responses", "How many rows they have in the responses table.", int),
        Field("consent_version", "The latest form that they agreed to.", int),
        Field("consented_at", "When they agreed to that form.", datetime),
        Field("enrolled_at", "When they first consented.", datetime),
        Field("randomised_at", "When they were given an arm.", datetime),
        Field("ended_at", "When they completed the study, or stopped.", datetime),
        Column("extra_time_percent", "How much longer their time limits were; 0 for most.", int),
        Field("attention_checks", "How many attention checks they answered.", int),
        Field("attention_checks_passed", "How many of those they passed.", int),
        *SUBMISSION_FIELDS,
    ],
    _iter_participants,
)


def _iter_erasures(selection: Selection) -> Iterator[Record]:
    by_arm = selection.study.erasures.values("arm__name").annotate(erased=Count("pk"))
    return read_records(by_arm.order_by("arm__name"), ERASURES.columns)


ERASURES = ExportTable(
    "erasures",
    "How many people were erased, by arm. They are in no other table: add them to attrition.",
    [ARM, Field("erased", "How many people had their answers erased.", int)],
    _iter_erasures,
)


def _iter_question_answers(selection: Selection) -> Iterator[Record]:
    questions = Question.objects.filter(block__study=selection.study).in_bulk()
    answers = QuestionAnswer.objects.filter(enrolment__in=selection.enrolments).order_by(
        "enrolment", "question__block__wave", "question__block__position", "question__position"
    )
    for record in read_records(answers, QUESTIONNAIRES.columns, "question", "value"):
        yield record | _parse_answer(questions[record["question"]], record["value"])


def _parse_answer(question: Question, value: str) -> Record:
    record: Record = {"answer": value, "number": None, "passed": None}
    if question.kind == Question.Kind.ATTENTION:
        record["passed"] = value == question.expected
    elif question.kind == Question.Kind.LIKERT:
        labels = {str(point): label for point, label in enumerate(question.option_list, start=1)}
        record["answer"] = labels.get(value, value)
    if question.kind in (Question.Kind.LIKERT, Question.Kind.NUMBER):
        with suppress(ValueError):  # Skipped, or a draft's question has changed its kind since.
            record["number"] = float(value)
    return record


BLOCK_FIELDS = [
    Field("wave", "The sitting, from 1. Empty in free play.", int, "block__wave"),
    Field("block", "The block's name in the design. Empty in free play.", str, "block__name"),
]

QUESTIONNAIRES = ExportTable(
    "questionnaires",
    "One row for each question put to each person.",
    [
        *schema.prefix_lookups("enrolment", *PARTICIPANT_FIELDS),
        *schema.prefix_lookups("question", *BLOCK_FIELDS),
        Field("question", "The question's name in the design.", str, "question__name"),
        Field("question_kind", "likert, choice, number, text or attention.", str, "question__kind"),
        Field("question_text", "The question as it was asked.", str, "question__text"),
        Column("answer", "What they typed, or the option chosen. Empty if skipped.", str),
        Column("number", "A number given, or the point on a Likert scale, from 1."),
        Column("passed", "The attention check was passed.", bool),
        Field("answered_at", "When the questionnaire was sent.", datetime),
    ],
    _iter_question_answers,
)
