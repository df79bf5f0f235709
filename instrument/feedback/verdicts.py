"""The participant-facing sentences of a verdict, shared by the meter and the dashboard."""

from collections.abc import Callable, Sequence

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from scoring.tasks.feedback import Verdict

MAX_LISTED_CONNECTIONS = 3

_TITLES = {
    "works": gettext_lazy("This bridge works"),
    "separate": gettext_lazy("This reaches every target, but one at a time"),
    "partial": gettext_lazy("This bridge is partly built"),
    "weak": gettext_lazy("This bridge does not hold yet"),
}


def format_verdict(verdict: Verdict, format_word: Callable[[str], str] = str) -> dict[str, str]:
    """Return the translated `title` and `text`, with each word passed through `format_word`."""

    def format_list(words: Sequence[str]) -> str:
        return join_words([format_word(word) for word in words])

    lists = {"reached": format_list(verdict.reached), "unreached": format_list(verdict.unreached)}
    if not verdict.reached:
        sentences = [_("It reaches no target.")]
    elif verdict.unreached:
        sentences = [_("It reaches %(reached)s, but not %(unreached)s.") % lists]
    else:
        sentences = [_("It reaches %(reached)s.") % lists]
    for connection in verdict.connections[:MAX_LISTED_CONNECTIONS]:
        fields = {"word": format_word(connection.word), "targets": format_list(connection.targets)}
        sentences.append(_("The word %(word)s connects %(targets)s.") % fields)
    if others := [connection.word for connection in verdict.connections[MAX_LISTED_CONNECTIONS:]]:
        sentences.append(
            _("Further connections come from %(words)s.") % {"words": format_list(others)}
        )
    if len(verdict.reached) > 1 and not verdict.connections:
        sentences.append(_("No word connects two targets yet."))
    return {"title": str(_TITLES[verdict.level]), "text": " ".join(sentences)}


def join_words(words: Sequence[str]) -> str:
    """Return `words` as a translated list in a sentence: "a, b and c"."""
    if len(words) < 2:
        return "".join(words)
    return _("%(first)s and %(last)s") % {"first": ", ".join(words[:-1]), "last": words[-1]}
