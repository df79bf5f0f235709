#!/usr/bin/env python
"""Run the `bisociate` command from a checkout."""

from instrument.cli import main

if __name__ == "__main__":
    main()
