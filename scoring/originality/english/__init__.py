"""The shipped English model. docs/originality-model.md is its model card."""
