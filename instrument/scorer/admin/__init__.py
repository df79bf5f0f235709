"""Admin pages that are private to each researcher. Importing a module registers its model."""

from instrument.scorer.admin import tokens, uploads

__all__ = ["tokens", "uploads"]
