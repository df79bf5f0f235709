"""Data-quality flags on responses. A flag excludes no participant."""

from django.db.models import Q

# Each flag's label and its condition on `Response`, by name.
FLAGS = {
    "pasted": ("Pasted text", Q(pastes__gt=0)),
    "left": ("Left the tab", Q(tab_switches__gt=0)),
    "fast": ("Answered in under a second", Q(browser_ms__lt=1000)),
    "timed_out": ("Ran out of time", Q(timed_out=True)),
    "late": ("Arrived after the limit", Q(late=True)),
}
