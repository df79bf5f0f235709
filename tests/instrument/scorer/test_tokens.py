import pytest
from rest_framework.authtoken.models import Token

from tests.support.admin import get_response_text

URL = "/admin/scorer/apitoken/"


@pytest.mark.parametrize("button", [{}, {"revoke": "1"}])
def test_token_page_ignores_a_form_loaded_before_the_token_was_replaced(
    create_researcher_client, button
):
    client = create_researcher_client("ada")
    client.post(URL)
    form_data = {"token_version": client.get(URL).context["token_version"]}
    copied_key = client.post(URL, form_data).context["new_key"]

    text = get_response_text(client.post(URL, form_data | button))

    assert Token.objects.get().key == copied_key
    assert "nothing was done" in text
    assert copied_key not in text
