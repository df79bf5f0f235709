"""The health check endpoint."""

from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from instrument.deployment.health import find_faults


@never_cache
@require_safe
def check_health(request: HttpRequest) -> JsonResponse:
    """Return 200 if every component is ready, otherwise 503. Only the log gives the causes."""
    missing = list(find_faults())
    response = JsonResponse({"ready": not missing, "missing": missing})
    response.status_code = 503 if missing else 200
    return response
