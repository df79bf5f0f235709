"""Fixtures and pytest hooks for the whole suite."""

import os

import pytest

import scoring

pytest_plugins = ["tests.support.studies", "tests.support.site"]


@pytest.fixture(scope="session")
def space():
    return scoring.load_space()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        uses_database = {"db", "transactional_db"} & set(item.fixturenames)
        if uses_database or item.get_closest_marker("django_db"):
            item.add_marker("database")
    # Schedule the slowest files first, so that no xdist worker runs one alone at the end.
    items.sort(
        key=lambda item: [not item.get_closest_marker(marker) for marker in ("servers", "browser")]
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    # Some tests log a lone surrogate, which xdist cannot serialise.
    report.sections = [
        (name, text.encode(errors="replace").decode()) for name, text in report.sections
    ]
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI forbids skipped tests: {report.longrepr}"
    return report
