"""Fixtures of the scorer's tests."""

import pytest
from django.core.cache import cache
from django.test import Client


@pytest.fixture
def create_researcher_client(django_user_model, space):
    """Return a factory of signed-in clients, each for a new staff user without permissions."""
    cache.clear()

    def create_client(name, **flags):
        client = Client()
        client.user = django_user_model.objects.create_user(name, is_staff=True, **flags)
        client.force_login(client.user)
        return client

    return create_client
