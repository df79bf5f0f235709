"""Fixtures of the backoffice tests: a study owner and their signed-in client."""

import pytest

from tests.support.admin import create_signed_in_client


@pytest.fixture
def owner(researcher):
    return researcher("owner")


@pytest.fixture
def client(owner):
    return create_signed_in_client(owner)
