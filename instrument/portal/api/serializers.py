"""Request and response serializers of the participant API."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_serializer
from rest_framework import serializers

from instrument.trials.services.responses import ResponsePayload

MAX_WORD_COUNT = 200
MAX_WORD_LENGTH = 2000
_MAX_MEASUREMENT = 2**31 - 1


class VerbatimTextField(serializers.CharField):
    """Untrimmed text. NUL and lone surrogates, which a database cannot store, become U+FFFD."""

    def __init__(self) -> None:
        super().__init__(allow_blank=True, trim_whitespace=False, max_length=MAX_WORD_LENGTH)

    def to_internal_value(self, data: Any) -> str:
        text = super().to_internal_value(data).replace("\0", "\N{REPLACEMENT CHARACTER}")
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class MeasurementField(serializers.FloatField):
    """A count or time from the browser. Out of range it becomes None, so the response is kept."""

    def __init__(self) -> None:
        super().__init__(required=False, allow_null=True)

    def to_internal_value(self, data: Any) -> Any:
        number = super().to_internal_value(data)
        return round(number) if 0 <= number <= _MAX_MEASUREMENT else None


class BoundedListField(serializers.ListField):
    """A list whose length is checked before any of its elements is validated."""

    def to_internal_value(self, data: Any) -> list[Any]:
        if isinstance(data, list) and len(data) > MAX_WORD_COUNT:
            self.fail("max_length", max_length=MAX_WORD_COUNT)
        return super().to_internal_value(data)


@extend_schema_serializer(component_name="Entry")
class PayloadSerializer(serializers.Serializer):
    words = BoundedListField(child=VerbatimTextField(), max_length=MAX_WORD_COUNT)
    revision = serializers.IntegerField(required=False, min_value=0, max_value=2**53)
    timed_out = serializers.BooleanField(required=False)
    browser_ms = MeasurementField()
    first_key_ms = MeasurementField()
    word_ms = BoundedListField(child=MeasurementField(), max_length=MAX_WORD_COUNT, required=False)
    pastes = MeasurementField()
    tab_switches = MeasurementField()
    on_phone = serializers.BooleanField(required=False, allow_null=True)


# Shared between requests, because each new instance deep-copies all its fields.
_PAYLOAD_SERIALIZER = PayloadSerializer()


def parse_payload(data: Any) -> ResponsePayload:
    """Return the payload in the request body `data`, or raise `ValidationError`."""
    return ResponsePayload(**_PAYLOAD_SERIALIZER.run_validation(data or {}))


class ConsentSerializer(serializers.Serializer):
    version = serializers.IntegerField(required=False, help_text="Of the form that was read.")
    extra_time = serializers.BooleanField(default=False)


@extend_schema_serializer(component_name="Consented")
class ConsentVersionSerializer(serializers.Serializer):
    version = serializers.IntegerField()


@extend_schema_serializer(component_name="Start")
class TrialStartSerializer(serializers.Serializer):
    block = serializers.IntegerField(required=False, help_text="Start a trial only in this block.")


class TrialSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    task = serializers.CharField()
    prompts = serializers.ListField(child=serializers.CharField())
    n = serializers.IntegerField(allow_null=True)
    seconds = serializers.IntegerField(allow_null=True)
    seconds_left = serializers.FloatField(allow_null=True)
    seconds_used = serializers.FloatField()
    feedback = serializers.CharField()
    practice = serializers.BooleanField()
    draft = serializers.SerializerMethodField()

    def get_draft(self, trial: Any) -> dict[str, Any]:
        if self.context["can_read_draft"]:
            return trial.draft
        # Another device continues from this revision, so its edits win even if its clock is behind.
        return {"revision": trial.draft.get("revision")}


@extend_schema_serializer(component_name="Stored")
class SubmissionSerializer(serializers.Serializer):
    timed_out = serializers.BooleanField()
    late = serializers.BooleanField()


class RefusalSerializer(serializers.Serializer):
    index = serializers.IntegerField()
    word = serializers.CharField()
    code = serializers.CharField()
    reason = serializers.CharField()


@extend_schema_serializer(component_name="Refused")
class RefusalListSerializer(serializers.Serializer):
    """The refused words. For a malformed request, each invalid field's messages instead."""

    detail = serializers.CharField(required=False)
    refused = RefusalSerializer(many=True, required=False)


class ErrorSerializer(serializers.Serializer):
    detail = serializers.CharField()
    code = serializers.CharField()


class SelfRatingSerializer(serializers.Serializer):
    rating = serializers.IntegerField(min_value=0, max_value=100)


@extend_schema_serializer(component_name="Box")
class WordStatusSerializer(serializers.Serializer):
    word = serializers.CharField()
    status = serializers.CharField(help_text="empty, accepted, spare or refused")
    reason = serializers.CharField()
    suggestion = serializers.CharField(allow_null=True)


class ConnectionSerializer(serializers.Serializer):
    word = serializers.CharField()
    targets = serializers.ListField(child=serializers.CharField())


class VerdictSerializer(serializers.Serializer):
    level = serializers.CharField(help_text="From worst to best: weak, partial, separate or works")
    reached = serializers.ListField(child=serializers.CharField())
    unreached = serializers.ListField(child=serializers.CharField())
    connections = ConnectionSerializer(many=True)
    title = serializers.CharField()
    text = serializers.CharField()


class MeterSerializer(serializers.Serializer):
    boxes = WordStatusSerializer(many=True)
    values = serializers.DictField(child=serializers.FloatField(allow_null=True))
    unreached = serializers.ListField(child=serializers.CharField())
    verdict = VerdictSerializer(allow_null=True, help_text="For a bridge with an accepted word.")
    sentence = serializers.CharField()


class SavedDraftSerializer(serializers.Serializer):
    revision = serializers.IntegerField(allow_null=True)
    meter = MeterSerializer(required=False, help_text="Only where the feedback is live.")


class ScoresSerializer(serializers.Serializer):
    """These fields, and one more for each of the task's scores."""

    problem = serializers.CharField(help_text="Why the answer has no scores, or empty.")
    space = serializers.CharField()
    scorer = serializers.CharField()


def document_route(request: Any, responses: dict[int, Any]) -> Any:
    """Return a schema decorator for `request` and `responses`, plus every route's errors.

    Unless `responses` overrides it, a 400 maps each invalid field to its messages.
    """
    errors: dict[int, Any] = {400: dict} | dict.fromkeys([403, 404, 409, 429, 503], ErrorSerializer)
    return extend_schema(request=request, responses=errors | responses)
