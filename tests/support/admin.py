"""In-process requests to the admin, and parsing of its responses."""

from html.parser import HTMLParser

from django.test import Client

from tests.support.exports import parse_csv_rows


def create_signed_in_client(user):
    client = Client()
    client.force_login(user)
    return client


def get_response_text(response):
    return (
        b"".join(response.streaming_content) if response.streaming else response.content
    ).decode()


def parse_csv_download(text):
    return parse_csv_rows(text.removeprefix("\ufeff"))


class _FormParser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self.select, self.textarea = {}, None, None

    def handle_starttag(self, tag, attributes):
        attrs = dict(attributes)
        if tag == "select":
            self.select = attrs["name"]
        elif tag == "textarea":
            self.textarea = attrs["name"]
        elif tag == "option" and "selected" in attrs:
            self.values.setdefault(self.select, []).append(attrs["value"])
        elif "checked" in attrs:
            self.values.setdefault(attrs["name"], []).append(attrs.get("value", "on"))
        elif tag == "input" and "name" in attrs and attrs["type"] not in ("submit", "checkbox"):
            self.values[attrs["name"]] = attrs.get("value", "")

    def handle_data(self, data):
        if self.textarea:
            self.values[self.textarea], self.textarea = data.removeprefix("\n"), None


def parse_form_values(response):
    """Return what a browser would submit from the page in `response`, without a button."""
    form = _FormParser()
    form.feed(get_response_text(response))
    return form.values


def submit_form(client, url, changes):
    """POST the form at `url` with its initial values, overridden by `changes`."""
    return client.post(url, parse_form_values(client.get(url)) | changes)
