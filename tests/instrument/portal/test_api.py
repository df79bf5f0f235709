"""Tests of the API with a client that has only cookies, the CSRF token and the words."""

import json

import pytest
from django.test import Client

from instrument.items.bundled import load_bundled_items
from instrument.studies.bundled import load_bundled_studies
from tests.support.studies import NOUNS, run_jobs

pytestmark = pytest.mark.django_db


def create_api_client():
    client = Client(enforce_csrf_checks=True)
    token = client.get("/s/demo/").cookies["csrftoken"].value

    def send_request(method, route, words=None):
        body = "" if words is None else json.dumps({"words": words})
        headers = {"X-CSRFToken": token}
        return client.generic(method, f"/api/{route}/", body, "application/json", headers=headers)

    return send_request


def test_minimal_client_completes_demo():
    load_bundled_items()
    load_bundled_studies()
    request, other_request = create_api_client(), create_api_client()
    assert request("POST", "studies/demo/trials").status_code == 403
    for send in (request, other_request):
        assert send("POST", "studies/demo/consent").status_code == 200
    observed = []
    while (response := request("POST", "studies/demo/trials")).status_code != 204:
        trial = response.json()
        route, words = f"trials/{trial['id']}", NOUNS[: trial["n"]]
        observed.append((trial["task"], trial["seconds_left"] is not None))
        assert request("POST", "studies/demo/trials").json()["id"] == trial["id"]
        draft = request("PUT", f"{route}/draft", words)
        assert (draft.status_code, "meter" in draft.json()) == (200, trial["task"] == "bridge")
        if trial["task"] == "bridge":
            refusal = request("POST", f"{route}/response", [trial["prompts"][0], *words[1:]])
            assert refusal.status_code == 400
            assert [entry["word"] for entry in refusal.json()["refused"]] == trial["prompts"][:1]
        statuses = [request("POST", f"{route}/response", words).status_code for _ in range(2)]
        assert [*statuses, request("GET", f"{route}/scores").status_code] == [201, 200, 202]
        run_jobs()
        assert request("GET", f"{route}/scores").json()["target_divergence"] > 0
        assert other_request("GET", f"{route}/scores").status_code == 404
    assert observed == [("rat", False), *[("rat", True)] * 5, *[("bridge", False)] * 3]
