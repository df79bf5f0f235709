# The hooks run the versions that requirements-test.txt and package-lock.json pin.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix
        language: unsupported
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format
        language: unsupported
        types: [python]
      - id: import-linter
        name: import-linter
        entry: .venv/bin/lint-imports
        language: unsupported
        files: ^(instrument|participants|scoring)/|^pyproject\.toml$
        pass_filenames: false
      - id: mypy
        name: mypy
        entry: env BISOCIATE_HOME=.mypy_cache/home .venv/bin/mypy
        language: unsupported
        files: ^(instrument|participants|scoring)/|^pyproject\.toml$
        pass_filenames: false
      - id: eslint
        name: eslint
        entry: npm run --silent lint
        language: unsupported
        types: [javascript]
        pass_filenames: false
