import io

import pytest
from django.core.management import call_command
from django.urls import reverse

from instrument.trials.models import Score
from tests.support.studies import create_test_study, enrol, run_jobs


def recompute_with_command(study, client):
    call_command("rescore", study.slug, "--force", stdout=io.StringIO())


def recompute_in_admin(study, client):
    assert 'name="force"' in client.get(reverse("study-scorings", args=[study.pk])).text
    client.post(reverse("study-rescore", args=[study.pk, study.scoring_id]), {"force": ""})
    run_jobs()


@pytest.mark.parametrize("recompute", [recompute_with_command, recompute_in_admin])
def test_forced_rescore_replaces_only_wrong_scores(db, admin_client, recompute):
    study = create_test_study()
    enrol(study).answer()
    enrol(study).answer(["cloud", "tiger"])
    run_jobs()
    wrong, intact = Score.objects.order_by("pk")
    Score.objects.filter(pk=wrong.pk).update(values=wrong.values | {"divergence": 1.0})
    recompute(study, admin_client)
    assert Score.objects.get(response=wrong.response).values == wrong.values
    assert Score.objects.get(response=intact.response).scored_at == intact.scored_at
    assert study.audit_entries.filter(action__endswith="1 of 2 scores changed.").exists()
