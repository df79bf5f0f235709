import pytest


@pytest.fixture
def home(settings, tmp_path):
    """Point the settings at a new home, while the test database stays where it is."""
    settings.HOME = tmp_path / "home"
    settings.MEDIA_ROOT = settings.HOME / "files"
    settings.MEDIA_ROOT.mkdir(parents=True)
    (settings.HOME / "secret_key").write_text("current key")
    return settings.HOME


@pytest.fixture
def path(home):
    return home / "db.sqlite3"
