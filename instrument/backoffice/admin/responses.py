"""Admin that lists, searches and downloads responses with their scores."""

import json
from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.core.paginator import Page, Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, StreamingHttpResponse
from django.template.loader import render_to_string
from django.utils.functional import cached_property
from django.utils.html import format_html_join

from instrument.backoffice.admin.participants import ParticipantKindFilter
from instrument.backoffice.http import stream_csv
from instrument.backoffice.selectors import prefetch_study
from instrument.research.exports.tables.responses import iter_responses_csv
from instrument.research.results.flags import FLAGS
from instrument.studies.admin import ReadOnlyAdmin, StudyFilter, get_visible_studies, log_action
from instrument.trials.models import Response
from scoring.tasks import TASKS, get_task

METADATA_FIELDS = [
    *("received_at", "counts", "timed_out", "late", "from_draft", "browser_ms"),
    *("server_ms", "first_key_ms", "pastes", "tab_switches", "on_phone"),
]


class TaskFilter(admin.SimpleListFilter):
    title = parameter_name = "task"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(task.name, task.title) for task in TASKS.values()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(trial__task=self.value()) if self.value() else queryset


class FlagFilter(admin.SimpleListFilter):
    title = parameter_name = "flag"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, label) for name, (label, _) in FLAGS.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        _, condition = FLAGS.get(self.value() or "", ("", Q()))
        return queryset.filter(condition)


class IdsFirstPaginator(Paginator):
    """Paginate with one query for all ids, and read full rows only for the requested page."""

    object_list: QuerySet[Response]

    @cached_property
    def ids(self) -> list[int]:
        return list(self.object_list.prefetch_related(None).values_list("pk", flat=True))

    @cached_property
    def count(self) -> int:
        return len(self.ids)

    def page(self, number: int | str) -> Page:
        page = Paginator(self.ids, self.per_page).page(number)
        return Page(self.object_list.filter(pk__in=list(page)), page.number, self)


class IdsFirstChangeList(ChangeList):
    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        if not self.multi_page:  # Django would bypass the paginator and repeat the search query.
            self.result_list = self.paginator.page(1).object_list


@admin.register(Response)
class ResponseAdmin(ReadOnlyAdmin):
    study_path = "trial__enrolment__study"
    actions = ["export_csv"]
    list_display = ["id", "participant", "study", "block", "shown", "answer", "headline", "notes"]
    list_filter = [StudyFilter, ParticipantKindFilter, TaskFilter, FlagFilter, "trial__practice"]
    ordering = ["-pk"]
    paginator = IdsFirstPaginator
    search_fields = ["cleaned"]
    search_help_text = "By a word that was shown or typed, or by pseudonym."
    fieldsets = [
        (None, {"fields": ["participant", "study", "block", "shown", "answer", "self_rating"]}),
        ("Scores", {"fields": ["all_scores"]}),
        ("How it was given", {"fields": [*METADATA_FIELDS]}),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Response]:
        # With select_related, the database would sort every joined row to return one page.
        related = ["trial__block", "trial__enrolment__participant", prefetch_study(self.study_path)]
        return super().get_queryset(request).prefetch_related(*related, "scores")

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return IdsFirstChangeList

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Response], search_term: str
    ) -> tuple[QuerySet[Response], bool]:
        for term in search_term.replace("\0", "").split()[:10]:
            matches = Q(trial__enrolment__participant__pseudonym=term.upper())
            # SQLite stores non-ASCII characters of a JSON value as escape sequences.
            for spelling in {term.casefold(), json.dumps(term.casefold())[1:-1]}:
                matches |= Q(cleaned__icontains=spelling) | Q(trial__prompts__icontains=spelling)
            queryset = queryset.filter(matches)
        return queryset, False

    def participant(self, response: Response) -> str:
        return str(response.trial.enrolment)

    def study(self, response: Response) -> str:
        return response.trial.enrolment.study.slug

    def block(self, response: Response) -> str:
        return response.trial.block.name if response.trial.block else "free play"

    def shown(self, response: Response) -> str:
        return " / ".join(response.trial.prompts)

    def answer(self, response: Response) -> str:
        return ", ".join(filter(None, response.words))

    def notes(self, response: Response) -> str:
        notes = {
            "practice": response.trial.practice,
            "timed out": response.timed_out,
            "a second answer, not analysed": not response.counts,
        }
        return ", ".join(note for note, applies in notes.items() if applies)

    @admin.display(description="self-rating, 0 to 100")
    def self_rating(self, response: Response) -> int | str:
        return "Not given" if response.trial.self_rating is None else response.trial.self_rating

    @admin.display(description="scores")
    def headline(self, response: Response) -> str:
        scores = {score.scoring_id: score for score in response.scores.all()}
        score = scores.get(response.trial.enrolment.study.scoring_id or 0)
        if score is None or score.problem:
            return score.problem if score else "Not scored yet"
        task = get_task(response.trial.task)
        names = [name for name in task.headline if name in score.values] or list(score.values)[:2]
        return ", ".join(f"{name} {_format_score(score.values[name])}" for name in names)

    @admin.display(description="by scoring")
    def all_scores(self, response: Response) -> str:
        tables = []
        for score in response.scores.select_related("scoring").order_by("scoring"):
            names = [column.name for column in get_task(response.trial.task).columns]
            rows = [(name, _format_score(score.values.get(name))) for name in names]
            rows = [("problem", score.problem)] if score.problem else rows
            context = {"caption": score.scoring, "rows": rows}
            tables.append([render_to_string("admin/research/pairs.html", context)])
        return format_html_join("", "{}", tables) or "Not scored yet"

    @admin.action(description="Export the selected responses as CSV", permissions=["view"])
    def export_csv(self, request: HttpRequest, selected: QuerySet[Any]) -> StreamingHttpResponse:
        """Send the `selected` responses as CSV, and add an audit entry to each of their studies."""
        selected = selected.prefetch_related(None).order_by()
        for study in get_visible_studies(request).filter(pk__in=selected.values(self.study_path)):
            log_action(request, study, "Exported responses as CSV.")
        return stream_csv("responses.csv", iter_responses_csv(selected))


def _format_score(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "–" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
