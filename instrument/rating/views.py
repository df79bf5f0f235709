"""The raters' pages. They show a distinct answer and its prompts, and nothing else of the study."""

from typing import Any

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from instrument.rating.models import Panel
from instrument.rating.services.collection import collect_pending_answers
from instrument.rating.services.ratings import (
    delete_rating,
    filter_unrated_answers,
    filter_user_ratings,
    save_rating,
)
from instrument.studies.markdown import render_markdown

rater_login_required = login_required(login_url="rating:login")


class AnswerForm(forms.Form):
    answer = forms.CharField(max_length=17)


class RatingForm(AnswerForm):
    value = forms.IntegerField(min_value=0, max_value=5)


@rater_login_required
@never_cache
@require_safe
def list_panels(request: HttpRequest) -> HttpResponse:
    panels = Panel.objects.filter_by_rater(request.user)
    return render(request, "rating/panels.html", {"panels": panels})


@rater_login_required
@never_cache
@require_http_methods(["GET", "POST"])
def rate_answer(request: HttpRequest, pk: int) -> HttpResponse:
    panel = Panel.objects.filter_by_rater(request.user).filter(pk=pk).first()
    if panel is None:
        return _render_unavailable_panel(request, pk)
    if request.method == "GET":
        return render(request, "rating/rate.html", _build_rating_context(request, panel))
    is_undo = "undo" in request.POST
    form = (AnswerForm if is_undo else RatingForm)(request.POST)
    if not form.is_valid():
        return HttpResponseBadRequest("A rating is a whole number from 0 to 5, for one answer.")
    key = form.cleaned_data["answer"]
    if is_undo:
        delete_rating(panel, request.user, key)
        return redirect(reverse("rating:rate", args=[pk], query={"answer": key}))
    save_rating(panel, request.user, key, form.cleaned_data["value"])
    return redirect("rating:rate", pk)


def _render_unavailable_panel(request: HttpRequest, pk: int) -> HttpResponse:
    """Tell a rater that the panel `pk` is closed, or that it is deleted or no longer theirs."""
    is_closed = Panel.objects.filter(pk=pk, raters=request.user.pk).exists()
    context = {"is_closed": is_closed, "is_unsaved": request.method == "POST"}
    return render(request, "rating/unavailable.html", context, status=403 if is_closed else 404)


def _build_rating_context(request: HttpRequest, panel: Panel) -> dict[str, Any]:
    answers, ratings = (
        filter_unrated_answers(panel, request.user),
        filter_user_ratings(panel, request.user),
    )
    form = AnswerForm(request.GET)
    answer = answers.filter(key=form.cleaned_data["answer"]).first() if form.is_valid() else None
    answer = answer or answers.first()
    is_complete = True
    if answer is None:  # Collection scans the whole study, so it runs only when needed.
        is_complete = collect_pending_answers(panel)
        answer = answers.first()
    counted_answers = panel.answers.filter_counted()
    return {
        "panel": panel,
        "instructions": render_markdown(panel.instructions),
        "answer": answer,
        "is_complete": is_complete,
        "last": ratings.select_related("answer").order_by("-pk").first(),
        "done": ratings.filter(answer__in=counted_answers).count(),
        "total": counted_answers.count(),
    }
