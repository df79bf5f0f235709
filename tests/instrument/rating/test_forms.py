"""The raters that a panel's form lists, and whose passwords it resets."""

from importlib import import_module

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

from instrument.rating.models import RaterMembership
from tests.support.admin import create_signed_in_client, submit_form
from tests.support.studies import build_task_block, create_test_study

pytestmark = pytest.mark.django_db

PASSWORD = "violet kettle 9"


@pytest.fixture
def panel(researcher):
    """Return a panel that has the rater `ours`, and `shared` from another team's panel."""
    panels = [
        create_test_study(build_task_block("aut"), owner=researcher(name)).panels.create(task="aut")
        for name in ("owner", "outsider")
    ]
    ours, shared, theirs = (User.objects.create_user(name) for name in ("ours", "shared", "theirs"))
    panels[0].raters.add(ours, shared)
    panels[1].raters.add(shared, theirs)
    return panels[0]


def get_panel_url(panel):
    return reverse("admin:rating_panel_change", args=[panel.pk])


def list_raters(client, url):
    return [
        user.username for user in client.get(url).context["adminform"].form["raters"].field.queryset
    ]


def post_new_password(user, panel, username):
    changes = {"reset_rater": User.objects.get(username=username).pk, "reset_password": PASSWORD}
    return submit_form(create_signed_in_client(user), get_panel_url(panel), changes)


def test_panel_form_lists_only_raters_of_own_studies(panel, admin_client):
    client, url = create_signed_in_client(panel.study.owner), get_panel_url(panel)
    assert "theirs" not in client.get(reverse("admin:rating_panel_add")).text
    theirs = User.objects.get(username="theirs")
    assert "Select a valid choice" in submit_form(client, url, {"raters": theirs.pk}).text
    assert submit_form(client, url, {"raters": []}).status_code == 302
    assert list_raters(client, url) == ["ours", "shared"]
    assert list_raters(admin_client, url) == ["ours", "shared", "theirs"]


def test_migration_records_existing_raters_and_seats(panel):
    panel.seats.create(user=User.objects.create_user("former"), number=1)
    panel.seats.create(user=None, number=2)
    RaterMembership.objects.all().delete()
    migration = import_module("instrument.rating.migrations.0002_rater_memberships")
    migration.record_existing_raters(apps, None)
    client = create_signed_in_client(panel.study.owner)
    assert list_raters(client, get_panel_url(panel)) == ["former", "ours", "shared"]


def test_password_reset_ends_sessions_and_lockout(panel):
    def sign_in(password):
        return Client().post(reverse("rating:login"), {"username": "ours", "password": password})

    session = create_signed_in_client(User.objects.get(username="ours"))
    assert [sign_in("wrong").status_code for _ in range(5)][-1] == 429
    assert post_new_password(panel.study.owner, panel, "ours").status_code == 302
    assert sign_in(PASSWORD).url == reverse("rating:panels")
    assert session.get(reverse("rating:panels")).status_code == 302
    assert panel.study.audit_entries.filter(action__contains="password of the rater ours").exists()


def test_password_reset_refuses_other_teams_and_privileged_accounts(panel, researcher, admin_user):
    former = researcher("former")
    User.objects.filter(pk=former.pk).update(is_staff=False)
    staff, root = (
        User.objects.create_user("staff", is_staff=True),
        User.objects.create_user("root", is_superuser=True),
    )
    panel.raters.add(former, staff, root)
    for username in ("shared", "theirs", "former", "staff", "root"):
        page = post_new_password(panel.study.owner, panel, username)
        assert list(page.context["adminform"].form.errors) == ["reset_rater"]
    assert post_new_password(admin_user, panel, "staff").status_code == 200
    assert post_new_password(admin_user, panel, "shared").status_code == 302
