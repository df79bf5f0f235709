"""The view that lists every wrong answer to an item, and accepts or withdraws answers."""

from collections import Counter
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from instrument.backoffice.views.results import QUEUED_TEXT, get_requested_scoring
from instrument.studies.admin import render_admin_page, study_view
from instrument.studies.models import Study
from instrument.studies.services.scorings import get_accepted_solutions
from instrument.trials.models import Response
from instrument.trials.services.answer_keys import join_answer, update_answer_key
from participants.models import Participant


@study_view("trials.view_response")
def manage_answer_key(request: HttpRequest, study: Study) -> HttpResponse:
    """List the accepted answers, and the wrong ones to the item in the query parameter `item`.

    A POST accepts the answers of the ids in `response`, and withdraws those in `withdraw`.
    """
    responses = Response.objects.filter(trial__enrolment__study=study)
    if request.method == "POST":
        return _apply_changes(request, study, responses)
    accepted = get_accepted_solutions(study)
    trials = responses.exclude(trial__solutions=[]).order_by()
    rows = trials.values_list("trial__item_key", "trial__prompts", "trial__solutions").distinct()
    items = {key: (" / ".join(prompts), solutions) for key, prompts, solutions in rows}
    context: dict[str, Any] = {
        "study": study,
        "tab": "scorings",
        "items": sorted((cues, key) for key, (cues, _) in items.items()),
        "accepted": [
            (key, items[key][0] if key in items else "", answer)
            for key, answers in accepted.items()
            for answer in answers
        ],
    }
    if (key := request.GET.get("item")) in items:
        cues, solutions = items[key]
        if study.is_frozen and "simulated" not in request.GET:
            responses = responses.filter(trial__enrolment__participant__kind=Participant.Kind.REAL)
        responses = responses.filter(trial__item_key=key, counts=True)
        wrong_answers = _count_wrong_answers(responses, [*solutions, *accepted.get(key, [])])
        context |= {"cues": cues, "solutions": solutions, "wrong_answers": wrong_answers}
    return render_admin_page(request, "answer_key", "Accepted answers", **context)


def _count_wrong_answers(
    responses: QuerySet[Response], solutions: list[str]
) -> list[tuple[str, int, int]]:
    """Return each answer not in `solutions`, its count and one response id, commonest first."""
    rows = [(join_answer(words), pk) for words, pk in responses.values_list("cleaned", "pk")]
    response_ids = dict(rows)
    counts = Counter(sorted(answer for answer, _ in rows if answer and answer not in solutions))
    return [(answer, count, response_ids[answer]) for answer, count in counts.most_common()]


def _apply_changes(request: HttpRequest, study: Study, responses: QuerySet[Response]) -> Any:
    field = forms.ModelMultipleChoiceField(responses.select_related("trial"), required=False)
    try:
        accepted = field.clean(request.POST.getlist("response"))
    except forms.ValidationError:
        messages.error(request, "Nothing was accepted: a ticked answer has since been erased.")
        return redirect(request.get_full_path())
    withdrawn = [value.partition(":")[::2] for value in request.POST.getlist("withdraw")]
    if not (accepted or withdrawn):
        messages.error(request, "Tick the answers that you want to accept or withdraw.")
        return redirect(request.get_full_path())
    scoring = get_requested_scoring(request, study)
    space_name = scoring.space_name if scoring else study.space
    update_answer_key(study, space_name, accepted, withdrawn, request.user)
    messages.success(request, f"{QUEUED_TEXT} To export the new scores, choose “Use this scoring”.")
    return redirect("study-scorings", study.pk)
