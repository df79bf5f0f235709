"""The view of the projector page."""

import segno
from django.conf import settings
from django.contrib import admin
from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from instrument.infrastructure.network import list_lan_addresses
from instrument.research.projector import histograms
from instrument.studies.admin import get_site_origin, get_visible_studies, require_permission


@admin.site.admin_view
@require_safe
def show_projector(request: HttpRequest, slug: str) -> HttpResponse:
    """Render the link and QR code of the study `slug`, and histograms of its scores."""
    study = get_object_or_404(get_visible_studies(request), slug=slug)
    require_permission(request, "studies.view_study")
    all_enrolments = study.enrolments.filter_counted()
    # `since` is the first `Enrolment.number` to include, so that a second class starts from zero.
    since = request.GET.get("since", "")
    enrolments = all_enrolments.filter(number__gte=int(since[:9]) if since.isdecimal() else 0)
    origin = get_site_origin(request)
    if addresses := list_lan_addresses() if settings.LAN else []:
        address = request.GET.get("address")
        origin = f"http://{address if address in addresses else addresses[0]}:{request.get_port()}"
    link = origin + study.get_absolute_url()
    blocks = histograms.get_projectable_blocks(study)
    scores, is_truncated = histograms.read_latest_scores(study, blocks, enrolments)
    context = {
        "study": study,
        "link": link,
        "qr_code": segno.make_qr(link).svg_data_uri(light="white", omitsize=True),
        "addresses": addresses,
        "is_reachable": bool(addresses or settings.PUBLIC_URL),
        "participant_count": enrolments.count(),
        "next_number": all_enrolments.aggregate(last=Max("number", default=-1))["last"] + 1,
        "has_blocks": bool(blocks),
        "min_participants": histograms.MIN_PARTICIPANTS,
        "histograms": histograms.build_histograms(blocks, scores),
        "is_truncated": is_truncated,
    }
    return render(request, "classroom/projector.html", context)
