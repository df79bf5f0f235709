"""The scoring API and its tokens."""

import pytest
from drf_spectacular.validation import validate_schema
from rest_framework.authtoken.models import Token
from rest_framework.test import APIClient

import scoring
from instrument.scorer import views

ANSWER = {"prompts": ["ocean", "music"], "words": ["wave", "whale", "shell"]}
BRIDGE_REQUEST = {"task": "bridge", **ANSWER}
TOKEN_URL = "/admin/scorer/apitoken/"


def post_score(token_key, body=BRIDGE_REQUEST):
    return APIClient().post(
        "/api/score/", body, format="json", HTTP_AUTHORIZATION=f"Token {token_key}"
    )


@pytest.fixture
def token_key(create_researcher_client):
    return create_researcher_client("ada").post(TOKEN_URL).context["new_key"]


def test_score_api_matches_library(token_key, space):
    result = post_score(token_key).json()
    expected = scoring.score(ANSWER["prompts"], ANSWER["words"], space=space)
    for name in ("divergence", "alignment", "parsimony", "recovery"):
        assert result[name] == pytest.approx(getattr(expected, name))
    assert (result["space"], result["problem"]) == (space.identity, "")


def test_score_api_isolates_invalid_answer_in_batch(token_key):
    answers = [ANSWER | {"words": ["oceans"]}, ANSWER, {"words": []}]
    results = post_score(token_key, {"task": "bridge", "answers": answers}).json()["results"]
    assert [result["fit"] is None for result in results] == [True, False, True]
    assert "oceans" in results[0]["problem"]


def test_score_api_aggregates_uses_by_person_and_refuses_lists(token_key):
    uses = [["doorstop"], ["grind into paint"], ["oven\nweight"]]
    answers = [{"prompts": ["brick"], "words": words, "person": "a"} for words in uses]
    results = post_score(token_key, {"task": "aut", "answers": answers}).json()["results"]
    assert [result["originality"] is None for result in results] == [False, False, True]
    assert results[0]["fluency"] == 2


@pytest.mark.parametrize(
    ("body", "field"),
    [
        (BRIDGE_REQUEST | {"space": "vectors.txt"}, "space"),
        (BRIDGE_REQUEST | {"spaces": "minilm"}, "spaces"),
        (BRIDGE_REQUEST | {"task": "chess"}, "task"),
        (BRIDGE_REQUEST | {"words": "wave"}, "words"),
        (BRIDGE_REQUEST | {"answers": [ANSWER]}, "non_field_errors"),
        ({"task": "bridge"}, "non_field_errors"),
        ([], "non_field_errors"),
        ({"task": "bridge", "answers": [ANSWER] * (views.MAX_ANSWERS + 1)}, "answers"),
    ],
)
def test_score_api_names_invalid_field(token_key, body, field):
    response = post_score(token_key, body)
    assert (response.status_code, list(response.json())) == (400, [field])


def test_score_api_rejects_oversized_body(token_key):
    assert (
        post_score(token_key, BRIDGE_REQUEST | {"words": ["a" * views.MAX_BODY_BYTES]}).status_code
        == 413
    )


def test_score_api_throttles_per_researcher(token_key, create_researcher_client, monkeypatch):
    monkeypatch.setattr(views.ScoringThrottle, "rate", "2/min")
    responses = [post_score(token_key) for _ in range(3)]
    assert [response.status_code for response in responses] == [200, 200, 429]
    assert int(responses[-1]["Retry-After"]) > 0
    assert (
        post_score(create_researcher_client("bo").post(TOKEN_URL).context["new_key"]).status_code
        == 200
    )


def test_score_api_accepts_only_current_staff_token(create_researcher_client, client):
    owner = create_researcher_client("ada")
    old_key, new_key = (owner.post(TOKEN_URL).context["new_key"] for _ in range(2))
    assert (post_score(old_key).status_code, post_score(new_key).status_code) == (401, 200)
    assert client.post("/api/score/").status_code == 401
    owner.post(TOKEN_URL, {"revoke": "1"})
    assert post_score(new_key).status_code == 401
    owner.user.is_staff = False
    owner.user.save()
    assert post_score(Token.objects.create(user=owner.user).key).status_code == 403


def test_admin_hides_tokens_of_other_users(token_key, create_researcher_client):
    superuser = create_researcher_client("superuser", is_superuser=True)
    assert "You have no token" in superuser.get(TOKEN_URL).text
    assert superuser.get("/admin/authtoken/tokenproxy/").status_code == 404
    assert superuser.get(f"{TOKEN_URL}{token_key}/change/").status_code == 404
    owner = Token.objects.get(key=token_key).user
    assert token_key not in superuser.get(f"/admin/auth/user/{owner.pk}/delete/").text


def test_api_schema_is_valid_and_describes_scores(client, db):
    schema = client.get("/api/schema/?format=json").json()
    validate_schema(schema)
    assert "parsimony_ceiling" in str(schema["paths"]["/api/score/"])
