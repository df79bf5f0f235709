"""The scoring endpoint, for researchers' own programs."""

from typing import Any

from django.conf import settings
from drf_spectacular.utils import OpenApiExample, OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import APIException
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.throttling import UserRateThrottle
from rest_framework.views import APIView

import scoring
from instrument.items.selectors import fill_answer_keys
from scoring.errors import ScoringError
from scoring.files.scores import choose_space, get_score_names, score_answers
from scoring.tasks import TASKS, get_task
from scoring.tasks.base import Answer, Task

MAX_ANSWERS = 1_000
MAX_BODY_BYTES = 1_000_000
REQUESTS_PER_MINUTE = 120


class RequestTooLargeError(APIException):
    status_code = 413
    default_detail = f"A request may hold {MAX_BODY_BYTES:,} bytes. Send smaller batches."


class SpaceUnavailableError(APIException):
    status_code = 503


class ScoringThrottle(UserRateThrottle):
    scope = "score"
    rate = f"{REQUESTS_PER_MINUTE}/min"


def build_word_list_field(help_text: str, *, required: bool = False) -> serializers.ListField:
    word = serializers.CharField(allow_blank=True, trim_whitespace=False)
    return serializers.ListField(child=word, required=required, help_text=help_text)


class AnswerSerializer(serializers.Serializer):
    prompts = build_word_list_field("The targets, cues or object. The DAT has none.")
    words = build_word_list_field("What the person typed.", required=True)
    solutions = build_word_list_field(
        "The answer key of a RAT item that is in none of this site's item sets."
    )
    person = serializers.CharField(
        required=False, allow_blank=True, help_text="Groups a batch for the per-person scores."
    )

    def to_internal_value(self, data: Any) -> Any:
        # A misspelt option would otherwise give scores under the default.
        if isinstance(data, dict) and (unknown := data.keys() - self.fields.keys()):
            message = f"There is no such field. The fields are: {', '.join(self.fields)}."
            raise serializers.ValidationError({min(unknown): [message]})
        return super().to_internal_value(data)


class ScoreSerializer(AnswerSerializer):
    task = serializers.ChoiceField(list(TASKS))
    space = serializers.CharField(required=False, help_text="One that this site offers.")
    any_text = serializers.BooleanField(
        default=False, help_text="Accept words that are not in the dictionary."
    )
    words = build_word_list_field("What the person typed, for one answer.")
    answers = serializers.ListField(
        child=AnswerSerializer(),
        required=False,
        max_length=MAX_ANSWERS,
        help_text="A batch, in place of `prompts` and `words`.",
    )

    def validate_space(self, name: str) -> str:
        if name not in settings.SPACES:
            raise serializers.ValidationError(f"Choose from: {', '.join(settings.SPACES)}.")
        return name

    def validate(self, data: dict[str, Any]) -> dict[str, Any]:
        has_own_answer = data.keys() & AnswerSerializer().fields.keys()
        if has_own_answer if "answers" in data else "words" not in data:
            raise serializers.ValidationError("Send either one answer's `words`, or `answers`.")
        try:
            return data | {"space": choose_space(get_task(data["task"]), data.get("space"))}
        except ScoringError as error:
            raise serializers.ValidationError({"space": str(error)}) from error


def build_result_schema(task: Task) -> dict[str, Any]:
    types = {float: "number", int: "integer", bool: "boolean", str: "string"}
    scores = {
        column.name: {
            "type": types[column.type],
            "nullable": True,
            "description": column.description,
        }
        for column in (*task.columns, *task.summary_columns)
    }
    provenance = {
        "space": {"type": "string", "description": "The space, with its revision or digest."},
        "scorer": {"type": "string", "description": "The scorer's version."},
        "problem": {"type": "string", "description": "Why there are no scores, or empty."},
    }
    return {"title": task.name, "type": "object", "properties": scores | provenance}


RESULT_SCHEMAS = [build_result_schema(task) for task in TASKS.values()]
BATCH_SCHEMA = {
    "title": "batch",
    "type": "object",
    "properties": {"results": {"type": "array", "items": {"anyOf": RESULT_SCHEMAS}}},
}
EXAMPLE = {"prompts": ["ocean", "music"], "words": ["wave", "whale", "shell"]}


class ScoreView(APIView):
    throttle_classes = [ScoringThrottle]

    @extend_schema(
        operation_id="score",
        summary="Score one answer or a batch",
        description=(
            "Nothing is stored. An answer that cannot be scored gets a `problem`, and never stops "
            f"the rest. Limits: {MAX_ANSWERS:,} answers and {MAX_BODY_BYTES:,} bytes a request, "
            f"and {REQUESTS_PER_MINUTE} requests a minute for each researcher."
        ),
        request=ScoreSerializer,
        responses={
            200: OpenApiResponse(
                {"anyOf": [*RESULT_SCHEMAS, BATCH_SCHEMA]}, "The scores, in the order sent."
            ),
            400: OpenApiResponse(description="What is wrong with the request, by field."),
            401: OpenApiResponse(description="The token is missing, or was replaced."),
            413: OpenApiResponse(description="The request is too large."),
            429: OpenApiResponse(description="Too many requests: wait for `Retry-After` seconds."),
            503: OpenApiResponse(description="The space could not be opened, or did not answer."),
        },
        examples=[
            OpenApiExample("One answer", {"task": "bridge", **EXAMPLE}, request_only=True),
            OpenApiExample("A batch", {"task": "bridge", "answers": [EXAMPLE]}, request_only=True),
        ],
    )
    def post(self, request: Request) -> Response:
        if int(request.META.get("CONTENT_LENGTH") or 0) > MAX_BODY_BYTES:
            raise RequestTooLargeError
        serializer = ScoreSerializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        data = serializer.validated_data
        task = get_task(data["task"])
        answers = [build_answer(entry) for entry in data.get("answers", [data])]
        answers = fill_answer_keys(task, answers)
        try:
            space = scoring.load_space(data["space"])
            rows = score_answers(task, answers, space, any_text=data["any_text"])
        except ScoringError as error:
            raise SpaceUnavailableError(str(error)) from error
        results = [dict(zip(get_score_names(task), row, strict=True)) for row in rows]
        return Response({"results": results} if "answers" in data else results[0])


def build_answer(data: dict[str, Any]) -> Answer:
    prompts, solutions = data.get("prompts", ()), data.get("solutions", ())
    return Answer(prompts, data["words"], solutions, person=data.get("person", ""))
