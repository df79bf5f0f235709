"""The documentation's examples run as printed, and its links resolve."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import call_command

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def read_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def read_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def run_shell(script, directory, **variables):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    embedded_mode = {"DATABASE_URL": "", "DJANGO_SETTINGS_MODULE": "instrument.settings"}
    environment = (
        os.environ | embedded_mode | {"PATH": path, "BISOCIATE_HOME": str(directory / "home")}
    )
    process = subprocess.run(
        ["sh", "-ec", script],
        cwd=directory,
        env=environment | variables,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    return process


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_doc_links_resolve_to_file_and_heading(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in read_anchors(target), link


def test_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_readme_example_prints_documented_output(capsys):
    [example] = read_code_blocks(ROOT / "README.md", "python")
    exec(example, {})
    assert capsys.readouterr().out.strip() == example.rpartition("# ")[2].strip()


def test_library_examples_run_in_order():
    namespace = {}
    for example in read_code_blocks(ROOT / "docs/library.md", "python"):
        exec(example, namespace)
    assert namespace["result"].values["valid_words"] == 7
    assert 0 <= namespace["measures"]["alignment"] <= 1


def test_file_examples_refuse_no_rows(tmp_path, monkeypatch, capsys):
    import pandas as pd
    import pyreadstat
    from openpyxl import Workbook

    words = "cat,thimble,law,moon,egg,war,piano"
    word_columns = ",".join(f"Q5_{index}" for index in range(7))
    files = {
        "answers.csv": f'words\n"{words}"\n',
        "clues.csv": "target1,target2,clue\nocean,music,wave\n",
        "survey.csv": f"id,Q1_1,Q2,{word_columns}\n1,step,belt,{words}\n",
        "uses.csv": "object,response\nbrick,doorstop; paperweight\n",
        "qualtrics.csv": "ResponseId,Q1\nResponse ID,List uses for a brick\nR_1,doorstop\n",
        "jspsych.json": '[{"cues": ["cottage", "swiss", "cake"], "response": {"Q0": "cheese"}}]',
        "jatos_results.txt": "phase,object,response\ntest,brick,doorstop\n" * 2,
        "all_apps_wide.csv": "uses.1.player.thing,uses.1.player.text\nbrick,doorstop\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    workbook = Workbook()
    workbook.active.append(["targets", "associations"])
    workbook.active.append(["ocean, music", "wave, whale"])
    workbook.save(tmp_path / "answers.xlsx")
    uses = pd.DataFrame({"stimulus": [3, 1], "response": ["doorstop", "belt"]})
    pyreadstat.write_sav(uses, tmp_path / "uses.sav")
    with pd.ExcelWriter(tmp_path / "objects.xlsx") as writer:
        for name in ("brick", "rope"):
            uses.to_excel(writer, sheet_name=name, index=False)

    script = "".join(read_code_blocks(ROOT / "docs/scoring-files.md", "sh"))
    monkeypatch.chdir(tmp_path)
    for line in script.splitlines():  # In one process, which loads each model once.
        call_command(*shlex.split(line, comments=True)[1:])
    summaries = re.findall(r"(\d+) refused", capsys.readouterr().err)
    assert summaries == ["0"] * len(script.splitlines())


def test_pilot_example_runs_on_new_home(tmp_path):
    [script] = [
        block
        for block in read_code_blocks(ROOT / "docs/exports.md", "sh")
        if "simulate demo" in block
    ]
    run_shell(script, tmp_path)
    assert (tmp_path / "pilot.zip").exists()


def test_api_example_returns_scores(site, tmp_path):
    token = site.create_api_token()
    [script] = read_code_blocks(ROOT / "docs/api.md", "sh")
    process = run_shell(script.replace("http://127.0.0.1:8000", site.url), tmp_path, TOKEN=token)
    assert '"divergence":0.' in process.stdout
