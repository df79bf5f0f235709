"""The views of the participant API. Their methods' docstrings appear in the OpenAPI schema."""

from uuid import UUID

from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.exceptions import NotFound, ParseError, PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from instrument.feedback.meter import compute_meter, log_and_serialize_meter
from instrument.feedback.models import FeedbackShown
from instrument.feedback.permissions import can_show_scores
from instrument.feedback.selectors import find_stored_score
from instrument.feedback.services import log_feedback
from instrument.infrastructure.database import atomic_without_fsync
from instrument.portal.api import serializers
from instrument.portal.api.base import ConflictError, NoConsentError, ParticipantView
from instrument.portal.api.serializers import document_route
from instrument.studies.selectors import can_read_answer, find_enrolment, get_study_or_404
from instrument.studies.services.browser_links import expire_idle_links
from instrument.studies.services.consent import has_consented
from instrument.studies.services.enrolment import (
    EnrolmentDeniedError,
    OutdatedConsentFormError,
    give_consent,
)
from instrument.trials.services import flow
from instrument.trials.services.responses import record_self_rating, save_draft, submit_response
from scoring.errors import InvalidResponse

_METER_PARAMETER = OpenApiParameter("meter", enum=["off"], description="Save, and read nothing.")


class ConsentView(ParticipantView):
    @document_route(serializers.ConsentSerializer, {200: serializers.ConsentVersionSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Consent to the current form, and enrol. Keep the query string of the study's link."""
        study = get_study_or_404(slug)
        serializer = serializers.ConsentSerializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        try:
            give_consent(request._request, study, **serializer.validated_data)
        except EnrolmentDeniedError as denial:
            raise PermissionDenied(denial.message, denial.reason) from None
        except OutdatedConsentFormError:
            message = _("The consent form has changed. Please read it again.")
            raise ConflictError(message, "outdated") from None
        return Response(serializers.ConsentVersionSerializer(study.consent_form).data)


class TrialsView(ParticipantView):
    @document_route(serializers.TrialStartSerializer, {200: serializers.TrialSerializer, 204: None})
    def post(self, request: Request, slug: str) -> Response:
        """Start the next trial, or return the open one. 409 when a questionnaire is due."""
        enrolment = find_enrolment(request._request, slug)
        if enrolment is None or not has_consented(enrolment):
            raise NoConsentError
        expire_idle_links(enrolment, self.browser)
        serializer = serializers.TrialStartSerializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        try:
            block_id = serializer.validated_data.get("block")
            trial = flow.start_trial(enrolment, self.browser, block_id)
        except flow.QuestionnaireDueError:
            raise ConflictError(_("A questionnaire comes first."), "questionnaire_due") from None
        except flow.StudyNotRunningError:
            message = _("This study is not running at the moment.")
            raise PermissionDenied(message, "closed") from None
        if trial is None:
            return Response(status=204)
        context = {"can_read_draft": can_read_answer(enrolment, self.browser, trial.browser)}
        return Response(serializers.TrialSerializer(trial, context=context).data)


class DraftView(ParticipantView):
    @document_route(serializers.PayloadSerializer, {200: serializers.SavedDraftSerializer})
    @extend_schema(parameters=[_METER_PARAMETER])
    def put(self, request: Request, trial_id: UUID) -> Response:
        """Save the words so far, and read the meter if it is live. 409 once the trial ends."""
        trial, payload = self.get_trial(trial_id), serializers.parse_payload(request.data)
        meter_option = request.query_params.get("meter")
        if meter_option not in (None, "off"):
            raise ParseError(_("The only value for 'meter' is 'off'."))
        result = None if meter_option else compute_meter(trial, payload.words)
        with atomic_without_fsync():  # One commit for the draft and the log entry.
            if save_draft(trial, self.browser, payload):
                meter = {"meter": log_and_serialize_meter(trial, result)} if result else {}
                return Response({"revision": payload.revision, **meter})
        raise ConflictError(_("This trial has ended."), "trial_ended")


class ResponseView(ParticipantView):
    throttle_classes = []  # A submission is never throttled.

    @document_route(
        serializers.PayloadSerializer,
        dict.fromkeys([201, 200], serializers.SubmissionSerializer)
        | {400: serializers.RefusalListSerializer},
    )
    def post(self, request: Request, trial_id: UUID) -> Response:
        """Store the answer: 201 the first time, and 200, changing nothing, for a repeat."""
        trial, payload = self.get_trial(trial_id), serializers.parse_payload(request.data)
        try:
            response, created = submit_response(trial, self.browser, payload)
        except InvalidResponse as error:
            body = {"detail": str(error), "refused": error.refusals}
            return Response(serializers.RefusalListSerializer(body).data, status=400)
        flow.complete_wave_if_finished(trial)  # Also on a retry: the first request may have failed.
        return Response(serializers.SubmissionSerializer(response).data, 201 if created else 200)


class SelfRatingView(ParticipantView):
    @document_route(serializers.SelfRatingSerializer, {204: None})
    def post(self, request: Request, trial_id: UUID) -> Response:
        """Store the self-rating of the answer, once, before its feedback. 409 at any other time."""
        trial = self.get_trial(trial_id)
        serializer = serializers.SelfRatingSerializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        if not record_self_rating(trial, serializer.validated_data["rating"]):
            raise ConflictError(_("This answer cannot be rated now."), "not_asked")
        return Response(status=204)


class ScoresView(ParticipantView):
    @document_route(None, {200: serializers.ScoresSerializer, 202: None})
    def get(self, request: Request, trial_id: UUID) -> Response:
        """Return the scores by name, and log them as shown. 202 while pending, 403 if withheld."""
        trial = self.get_trial(trial_id)
        if not can_read_answer(trial.enrolment, self.browser, trial.browser):
            raise NotFound
        if not can_show_scores(trial):
            raise PermissionDenied(_("This study does not show these scores now."), "withheld")
        if not (score := find_stored_score(trial)):
            return Response({"detail": _("This answer has not been scored yet.")}, status=202)
        scoring = trial.enrolment.study.scoring
        assert scoring
        content = {**score.values, "problem": score.problem}
        log_feedback(trial, FeedbackShown.Kind.SCORES, content)
        scorer = str(scoring.get_task_version(trial.task))
        return Response({**content, "space": scoring.space, "scorer": scorer})
