"""Drive a site through its command and HTTP routes, without importing the project's packages."""

import json
import os
import re
import socket
import subprocess
import sys
import time
import tomllib
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.cookies import SimpleCookie
from io import BytesIO
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urljoin
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener
from zipfile import ZipFile

from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

REPOSITORY_ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text("utf-8"))["project"]
# The entry point of `bisociate`, wherever this checkout defines it.
COMMAND = [
    sys.executable,
    "-c",
    f"import pkgutil; pkgutil.resolve_name({PROJECT['scripts']['bisociate']!r})()",
]
TIMEOUT_SECONDS = 180
PASSWORD = "upgrade-fixture-password"
# Valid answers to every task.
NOUNS = (
    "anchor basket candle drum engine feather glacier hammer island jacket kettle lantern mirror "
    "needle orchard pillow quilt rocket saddle tunnel umbrella violin wagon zebra"
)


def wait_until(condition):
    """Poll `condition` for up to `TIMEOUT_SECONDS`, and return its first truthy result."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"{condition} is falsy after {TIMEOUT_SECONDS} s."
        time.sleep(0.1)
    return result


def build_environment(home):
    """Return an environment that runs this checkout on `home`, with SQLite and no broker."""
    return os.environ | {
        "BISOCIATE_HOME": str(home),
        "BISOCIATE_URL": "",
        "CELERY_BROKER_URL": "",
        "DATABASE_URL": "",
        "DJANGO_SETTINGS_MODULE": "instrument.settings",
        "DJANGO_SUPERUSER_PASSWORD": PASSWORD,
        "PYTHONPATH": str(REPOSITORY_ROOT),
    }


def run_command(home, *arguments):
    """Run `bisociate` with `arguments` on `home`, and assert that it succeeds."""
    process = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=REPOSITORY_ROOT,
        env=build_environment(home),
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert process.returncode == 0, process.stderr


@contextmanager
def run_server(home, *, with_worker=True):
    """Serve `home` on a free port and yield its URL. Without a worker, jobs stay pending."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    arguments = ["start", "--port", port] if with_worker else ["runserver", "--noreload", port]
    url = f"http://127.0.0.1:{port}"
    process = subprocess.Popen(
        [*COMMAND, *arguments], cwd=REPOSITORY_ROOT, env=build_environment(home)
    )

    def is_ready():
        assert process.poll() is None, f"{arguments[0]} exited with {process.returncode}."
        with suppress(OSError):
            return HttpClient(url).send_request("GET", "/").status == 200

    try:
        wait_until(is_ready)
        yield url
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(30)
        process.kill()


def extract_tables(export_content):
    """Return the CSV bytes of each table in the zip `export_content`, by table name."""
    with ZipFile(BytesIO(export_content)) as archive:
        return {
            match[1]: archive.read(name)
            for name in archive.namelist()
            if (match := re.fullmatch(r"data/description-(\w+)_data\.csv", name))
        }


def export_tables(home, slug, *options):
    """Run `bisociate export` for the study `slug`, and return its tables by name."""
    output_path = home.parent / f"{slug}.zip"
    run_command(home, "export", slug, "-o", output_path, *options)
    return extract_tables(output_path.read_bytes())


@dataclass(frozen=True)
class HttpResponse:
    status: int
    path: str  # After redirects.
    content: bytes

    @property
    def text(self):
        return self.content.decode()

    @property
    def data(self):
        return json.loads(self.content)

    def get_input_value(self, name):
        """Return the value of the page's first input called `name`."""
        return re.search(rf'name="{name}" value="([^"]*)"', self.text)[1]


class _NoRedirectHandler(HTTPRedirectHandler):
    def redirect_request(self, *arguments):
        return None


class HttpClient:
    """One browser. Its `cookies` are a plain dictionary, so they never expire."""

    def __init__(self, url, cookies=None):
        self.url = url
        self.cookies = dict(cookies or {})
        self._opener = build_opener(ProxyHandler({}), _NoRedirectHandler)

    def send_request(self, method, path, body=None, content_type="application/json"):
        """Send a request with the cookies and CSRF token, and follow redirects."""
        headers = {
            "Content-Type": content_type,
            "Cookie": "; ".join(f"{name}={value}" for name, value in self.cookies.items()),
            "X-CSRFToken": self.cookies.get("csrftoken", ""),
        }
        request = Request(self.url + path, body, headers, method=method)
        try:
            response = self._opener.open(request, timeout=TIMEOUT_SECONDS)
        except HTTPError as error:
            response = error
        with response:
            for header in response.headers.get_all("Set-Cookie", []):
                self.cookies |= {name: each.value for name, each in SimpleCookie(header).items()}
            if location := response.headers["Location"]:
                return self.send_request("GET", urljoin(path, location))
            return HttpResponse(response.status, path, response.read())

    def get_page(self, path):
        return _require_success(self.send_request("GET", path))

    def wait_for_page(self, path):
        """Poll `path` until a background job has made it available with status 200."""

        def get_if_available():
            response = self.send_request("GET", path)
            assert response.status in (200, 202, 404), f"{path}: status {response.status}."
            return response if response.status == 200 else None

        return wait_until(get_if_available)

    def post_form(self, path, **fields):
        body = encode_multipart(BOUNDARY, fields)
        return _require_success(self.send_request("POST", path, body, MULTIPART_CONTENT))

    def send_json(self, method, path, **fields):
        return _require_success(self.send_request(method, path, json.dumps(fields).encode()))

    def sign_in(self, path, username):
        self.get_page(path)
        response = self.post_form(path, username=username, password=PASSWORD)
        assert response.path != path, f"{username} could not sign in at {path}."
        return response

    def start_trial(self, slug):
        """Return the open trial in the study `slug`, or start the next."""
        return self.send_json("POST", f"/api/studies/{slug}/trials/").data

    def submit_response(self, trial, **fields):
        return self.send_json("POST", f"/api/trials/{trial['id']}/response/", **fields)

    def open_study_from_design(self, design_path, slug):
        """Import `design_path` as the study `slug`, open it, and return its admin path."""
        with design_path.open("rb") as design_file:
            page = self.post_form("/admin/studies/load/", slug=slug, file=design_file)
        assert page.path.endswith("/overview/"), page.text
        study_path = page.path.removesuffix("overview/")
        self.post_form(f"{study_path}open/")
        return study_path


def _require_success(response):
    assert response.status < 300, f"{response.path}: status {response.status}.\n{response.text}"
    return response
