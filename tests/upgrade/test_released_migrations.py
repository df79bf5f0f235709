"""Keep released migrations as they are: an upgraded database has already applied them."""

import ast
import hashlib
import inspect

import pytest
from django.db.migrations.loader import MigrationLoader

PROJECT_PACKAGES = {"instrument", "participants", "scoring"}
# Add the migrations of each release. Never change an entry: write a new migration instead.
RELEASED_DIGESTS = {
    ("feedback", "0001_initial"): "fe7a5a4d6813234e",
    ("items", "0001_initial"): "48a7521560dcade4",
    ("jobs", "0001_initial"): "eb7979039bcd52ae",
    ("participants", "0001_initial"): "beef4b81d91502f0",
    ("rating", "0001_initial"): "2091236674914b52",
    ("research", "0001_initial"): "e0e1689d5b6de029",
    ("scorer", "0001_initial"): "0268380034e43361",
    ("studies", "0001_initial"): "e9f799aa556324a0",
    ("trials", "0001_initial"): "e8b26bc50c2427d0",
}


class ImportNormaliser(ast.NodeTransformer):
    """Remove imports, and replace each reference to project code with one placeholder."""

    def __init__(self):
        self.project_names = set()

    def visit_Import(self, node):
        for alias in node.names:
            if (package := alias.name.partition(".")[0]) in PROJECT_PACKAGES:
                self.project_names.add(alias.asname or package)

    def visit_ImportFrom(self, node):
        if node.level or node.module.partition(".")[0] in PROJECT_PACKAGES:
            self.project_names.update(alias.asname or alias.name for alias in node.names)

    def visit_Name(self, node):
        return ast.Name("PROJECT_REFERENCE") if node.id in self.project_names else node

    def visit_Attribute(self, node):
        self.generic_visit(node)
        is_project_reference = getattr(node.value, "id", None) == "PROJECT_REFERENCE"
        return node.value if is_project_reference else node


def compute_digest(source):
    """Hash `source`, ignoring formatting, comments, imports and the names of project code."""
    normalised_source = ast.unparse(ImportNormaliser().visit(ast.parse(source)))
    return hashlib.sha256(normalised_source.encode()).hexdigest()[:16]


@pytest.mark.parametrize(("app_label", "name"), RELEASED_DIGESTS)
def test_released_migration_is_unchanged(app_label, name):
    migration = MigrationLoader(connection=None).disk_migrations[app_label, name]

    digest = compute_digest(inspect.getsource(inspect.getmodule(migration)))

    assert digest == RELEASED_DIGESTS[app_label, name], (
        f"{app_label}.{name} is released, so only its import paths may change. Add a migration."
    )


@pytest.mark.parametrize(
    ("source", "is_equivalent"),
    [
        ("import instrument.c.d\nField('x', default=instrument.c.d.renamed, size=1)", True),
        ("from scoring.c import d\nField(\n  'x',  # Comment.\n  default=d, size=1,\n)", True),
        ("import instrument.a\nField('x', default=instrument.a.b, size=2)", False),
        ("import instrument.a\nField('y', default=instrument.a.b, size=1)", False),
        ("import uuid\nField('x', default=uuid.uuid4, size=1)", False),
    ],
)
def test_compute_digest_ignores_only_import_paths_and_formatting(source, is_equivalent):
    original = 'import instrument.a\nField("x", default=instrument.a.b, size=1)'

    assert (compute_digest(source) == compute_digest(original)) == is_equivalent
