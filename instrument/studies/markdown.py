"""Safe rendering of researchers' Markdown."""

from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt


def render_markdown(text: str) -> SafeString:
    """Return `text` as HTML that runs no scripts and loads no resources.

    Each call creates a parser, because a shared parser's lazy rule compilation is not thread-safe.
    """
    # This preset escapes raw HTML and rejects javascript: links. Images would call third parties.
    return mark_safe(MarkdownIt("js-default").disable("image").render(text))
