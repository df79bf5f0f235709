"""Tests that no route's query count grows with the data."""

import pytest
from django.contrib.auth.models import User

from instrument.items.models import ItemSet
from instrument.rating.services.collection import collect_answers
from instrument.studies.models import Study
from tests.security.route_fixtures import create_export_and_upload, create_route_fixtures
from tests.security.test_routes import iter_route_requests
from tests.support.studies import NOUNS, build_task_block, create_test_study, enrol

pytestmark = pytest.mark.django_db


def add_rows_to_every_table(fixtures, numbers):
    study = Study.objects.get(pk=fixtures.names["study"])
    for number in numbers:
        participant = enrol(study, f"PROLIFIC_PID=later{number}")
        answers = {"block": study.blocks.first().pk, "q-job": 1}
        participant.client.post(study.get_absolute_url(), answers)
        participant.answer(NOUNS[number : number + 2])
        participant.answer([NOUNS[number]])
        colleague = User.objects.create_user(f"colleague{number}", is_staff=True)
        study.team.add(colleague)
        create_test_study(build_task_block("aut"), owner=study.owner).team.add(colleague)
        ItemSet.objects.create(slug=f"set-{number}", name=f"Set {number}", task="rat")
        item_set = ItemSet.objects.get(pk=fixtures.names["item_set"])
        item_set.items.create(prompts=NOUNS[number : number + 3], solutions=["ice"], n=1)
        collect_answers(study.panels.get())
        create_export_and_upload(fixtures.role_clients["owner"].client, study)


def count_queries(fixtures):
    return {
        (url, name): fixtures.role_clients[name].send_request(method, url).query_count
        for method, url, allowed in iter_route_requests(fixtures)
        for name in allowed & {"owner", "operator", "participant", "rater"}
    }


def test_route_query_counts_are_independent_of_row_count():
    fixtures = create_route_fixtures()
    add_rows_to_every_table(fixtures, [0])
    before = count_queries(fixtures)
    add_rows_to_every_table(fixtures, range(1, 5))
    after = count_queries(fixtures)
    assert {
        route: (before[route], after[route]) for route in before if after[route] > before[route]
    } == {}
