"""Creation and parsing of export bundles."""

import csv
import io
from zipfile import ZipFile

from django.core.management import call_command


class ExportBundle(ZipFile):
    def read_text(self, name):
        return self.read(name).decode()

    def read_table(self, name):
        return parse_csv_rows(self.read_text(f"data/description-{name}_data.csv"))


def parse_csv_rows(text):
    csv.field_size_limit(10**7)
    return list(csv.DictReader(io.StringIO(text, newline="")))


def export_study(study, output_directory, *options):
    path = output_directory / "export.zip"
    call_command("export", study.slug, "-o", path, *options, stdout=io.StringIO())
    return ExportBundle(io.BytesIO(path.read_bytes()))
