"""Security assertions that apply to every HTTP response."""

from html.parser import HTMLParser

EXPECTED_CSP = {
    "default-src 'self'",
    "img-src 'self' data:",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
    "object-src 'none'",
}


class PageParser(HTMLParser):
    """Collects `text` (with attribute values), `links`, text `fields` and CSP `violations`."""

    def __init__(self, html):
        super().__init__()
        self.parts, self.links, self.fields, self.violations = [], [], [], []
        self.feed(html)
        self.text = "\n".join(self.parts)

    def handle_data(self, data):
        self.parts.append(data)

    def handle_starttag(self, tag, attributes):
        attrs = {name: value or "" for name, value in attributes}
        self.parts += attrs.values()
        if tag == "a" and "href" in attrs:
            self.links.append(attrs["href"])
        if tag == "textarea" or (tag == "input" and attrs.get("type", "text") == "text"):
            self.fields.append(attrs.get("name"))
        resource_url = attrs.get("href" if tag == "link" else "src", "")
        is_script = tag == "script" and attrs.get("type") != "application/json"
        if (
            tag == "style"
            or (is_script and not resource_url)
            or any(name == "style" or name.startswith("on") for name in attrs)
            or attrs.get("href", "").lower().startswith("javascript:")
            or resource_url.startswith(("http:", "https:", "//"))
        ):
            self.violations.append(self.get_starttag_text())


def is_html_response(response):
    return response.get("Content-Type", "").startswith("text/html")


def read_validated_body(response):
    """Assert no 5xx status, the security headers and no CSP violation; return the body.

    Set `response.page` to a `PageParser` if the response is HTML.
    """
    request_line = f"{response.request['REQUEST_METHOD']} {response.request['PATH_INFO']}"
    assert response.status_code < 500, request_line
    assert set(response["Content-Security-Policy"].split("; ")) == EXPECTED_CSP, request_line
    assert response["X-Content-Type-Options"] == "nosniff", request_line
    # URLs contain recruitment ids.
    assert response["Referrer-Policy"] == "same-origin", request_line
    body = response.getvalue()
    if is_html_response(response):
        response.page = PageParser(body.decode())
        assert not response.page.violations, request_line
    return body
