"""Idempotent form submissions: a repeated POST receives the response to the first one."""
