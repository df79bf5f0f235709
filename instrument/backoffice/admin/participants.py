"""Admin of participants, by pseudonym. It never shows codes or recruitment ids."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html

from instrument.backoffice.selectors import prefetch_study
from instrument.studies.admin import ReadOnlyAdmin, StudyFilter
from instrument.studies.models import Enrolment
from participants.models import Participant


class ParticipantKindFilter(admin.SimpleListFilter):
    """Filter by participant kind. Lists, and so their CSV exports, default to real participants."""

    title = "kind of participant"
    parameter_name = "kind"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        self.lookup = model_admin.study_path.removesuffix("study") + "participant__kind"
        return [*Participant.Kind.choices, ("any", "All")]

    def value(self) -> str:
        return super().value() or Participant.Kind.REAL

    def choices(self, changelist: Any) -> Iterator[Any]:
        return iter(list(super().choices(changelist))[1:])  # Without Django's default "All".

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset if self.value() == "any" else queryset.filter(**{self.lookup: self.value()})


@admin.register(Enrolment)
class EnrolmentAdmin(ReadOnlyAdmin):
    change_form_template = "admin/studies/enrolment/change_form.html"
    list_display = ["pseudonym", "study", "arm", "status", "wave", "last_block", "enrolled_at"]
    list_filter = [StudyFilter, ParticipantKindFilter, "status", "submission_status", "wave"]
    list_select_related = ["participant", "arm"]
    ordering = ["-pk"]
    search_fields = ["participant__pseudonym", "arm__name"]
    search_help_text = "By pseudonym or arm."
    fields = [
        *("pseudonym", "kind", "study", "arm", "status", "wave", "last_block", "extra_time"),
        *("submission_status", "submission_wave"),
        *("consents", "enrolled_at", "randomised_at", "ended_at", "responses", "questionnaires"),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Enrolment]:
        return super().get_queryset(request).prefetch_related(prefetch_study("study"))

    @admin.display(ordering="participant__pseudonym")
    def pseudonym(self, enrolment: Enrolment) -> str:
        return enrolment.participant.pseudonym

    def kind(self, enrolment: Enrolment) -> str:
        return enrolment.participant.get_kind_display()

    @admin.display(description="consented to")
    def consents(self, enrolment: Enrolment) -> str:
        consents = enrolment.participant.consents.select_related("form").order_by("pk")
        return "; ".join(f"{row.form} at {row.given_at:%Y-%m-%d %H:%M} UTC" for row in consents)

    def responses(self, enrolment: Enrolment) -> str:
        query = {"study": enrolment.study_id, "kind": "any", "q": str(enrolment)}
        url = reverse("admin:trials_response_changelist", query=query)
        return format_html('<a href="{}">See their responses and scores</a>', url)

    def questionnaires(self, enrolment: Enrolment) -> str:
        answers = enrolment.question_answers.select_related("question").order_by("pk")
        rows = [(answer.question.text, answer.value) for answer in answers]
        return render_to_string("admin/research/pairs.html", {"rows": rows})
