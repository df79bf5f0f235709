"""A site in a subprocess, with its worker and model, and the Chromium fixtures."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import pytest

ROOT = Path(__file__).parents[2]


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"{condition} was still false after {seconds} s."
        time.sleep(0.05)
    return result


class Site:
    """`bisociate start` on its own home and port, in embedded mode unless `environment` is set."""

    def __init__(self, home, root=ROOT, **environment):
        self.home, self.root, self.port = Path(home), root, find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.home / "site.log"
        defaults = {"BISOCIATE_HOME": str(home), "DATABASE_URL": "", "CELERY_BROKER_URL": ""}
        defaults["DJANGO_SETTINGS_MODULE"] = "instrument.settings"
        self.environment = os.environ | defaults | environment

    def __enter__(self):
        return self.start()

    def __exit__(self, *exc_info):
        self.stop()

    def start(self, *arguments):
        command = [sys.executable, "manage.py", "start", "--port", str(self.port), *arguments]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                command, cwd=self.root, env=self.environment, stdout=log, stderr=log
            )
        wait_until(self.is_ready, seconds=180)
        return self

    def is_ready(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(OSError), urlopen(f"{self.url}/health"):
            return True
        return False

    def stop(self, signal_number=signal.SIGINT):
        self.process.send_signal(signal_number)
        return self.process.wait(30)

    @property
    def password(self):
        return re.search(r"only this once: (\S+)", self.log.read_text())[1]

    def run_command(self, *arguments):
        command = [sys.executable, "manage.py", *arguments]
        process = subprocess.run(
            command, cwd=self.root, env=self.environment, capture_output=True, text=True
        )
        assert process.returncode == 0, process.stderr
        return process.stdout

    def evaluate(self, expression, imports="pass"):
        """Evaluate `expression` in the site's Django shell, and return its value through JSON.

        The names in `imports` and in `tests.support.studies` are in scope.
        """
        imports += "; import json; from tests.support.studies import *"
        code = f"{imports}; print(json.dumps({expression}, default=str))"
        return json.loads(self.run_command("shell", "-v0", "-c", code).splitlines()[-1])

    def create_api_token(self):
        """Create a scoring API token for the admin user, and return its key."""
        return self.evaluate(
            "Token.objects.create(user=User.objects.get()).key",
            "from rest_framework.authtoken.models import Token; "
            "from django.contrib.auth.models import User",
        )

    def sign_in(self, page):
        page.goto(f"{self.url}/admin/")
        page.fill("[name=username]", "admin")
        page.fill("[name=password]", self.password)
        page.click("[type=submit]")
        page.wait_for_load_state()


def get_error_line(site, *arguments):
    """Run a command of `site` that must fail, and return the only line of its stderr."""
    command = [sys.executable, "manage.py", *map(str, arguments)]
    process = subprocess.run(
        command, cwd=ROOT, env=site.environment, capture_output=True, text=True, timeout=60
    )
    assert process.returncode == 1
    assert len(process.stderr.splitlines()) == 1, process.stderr
    [line] = process.stderr.splitlines()
    return line


@pytest.fixture(scope="module")
def site(tmp_path_factory, space):
    with Site(tmp_path_factory.mktemp("home")) as running_site:
        yield running_site


def launch_chromium(playwright):
    # The headless shell is the same engine without the browser's own interface, which is slow.
    names = ["chromium-headless-shell", "chromium", "chromium-browser"]
    executable_path = next(filter(None, map(shutil.which, names)), None)
    return playwright.chromium.launch(executable_path=executable_path)


@pytest.fixture(scope="module")
def chromium():
    """Launch Chromium per module: Django rejects queries from a thread that runs Playwright."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        yield browser
        browser.close()


@pytest.fixture
def new_page(chromium):
    """Yield a factory of pages in separate browser contexts. Any script error fails the test."""
    contexts, errors = [], []

    def open_page(**options):
        contexts.append(chromium.new_context(**options))
        contexts[-1].on("weberror", lambda event: errors.append(event.error))
        return contexts[-1].new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def page(new_page):
    return new_page()
