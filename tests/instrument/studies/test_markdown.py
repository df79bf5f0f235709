"""Tests of Markdown rendering."""

import runpy
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from instrument.studies import markdown


def test_render_markdown_is_thread_safe_on_first_use():
    barrier = Barrier(8)

    def render_text(render):
        barrier.wait()
        return render("I *agree*.")

    original_interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            for _ in range(100):
                renderer = runpy.run_path(markdown.__file__)["render_markdown"]
                assert set(pool.map(render_text, [renderer] * 8)) == {"<p>I <em>agree</em>.</p>\n"}
    finally:
        sys.setswitchinterval(original_interval)
