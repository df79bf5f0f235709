import pytest

from instrument.infrastructure.errors import SiteError
from instrument.infrastructure.server_urls import parse_database_url


@pytest.mark.parametrize("url", ["garbage", "mysql://localhost/site", "postgres://u:secret@h:x/d"])
def test_parse_database_url_names_setting_but_not_password(url):
    with pytest.raises(SiteError, match="DATABASE_URL") as caught:
        parse_database_url(url)
    assert "secret" not in str(caught.value)
