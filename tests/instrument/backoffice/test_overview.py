from instrument.studies.models import Study
from instrument.studies.services.lifecycle import close_study, open_study
from tests.support.admin import parse_form_values
from tests.support.studies import create_test_study, enrol


def test_close_asks_for_confirmation_and_counts_unfinished_participants(client, owner):
    study = create_test_study(owner=owner)
    enrol(study)
    url = f"/admin/studies/study/{study.pk}/close/"
    assert f'href="{url}"' in client.get(f"/admin/studies/study/{study.pk}/overview/").text
    page = client.get(url)
    assert "In the middle of a wave: <strong>1</strong>" in page.text
    assert Study.objects.get().state == "open"
    client.post(url, parse_form_values(page))
    assert Study.objects.get().state == "closed"


def test_stale_open_confirmation_does_not_reopen_a_closed_study(client, owner):
    study = create_test_study(owner=owner, is_open=False)
    url = f"/admin/studies/study/{study.pk}/open/"
    stale_values = parse_form_values(client.get(url))
    open_study(study)
    close_study(study)
    assert "has become closed" in client.post(url, stale_values, follow=True).text
    assert Study.objects.get().state == "closed"
