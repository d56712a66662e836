"""Every `python` block of a page, and every `$` line of its `console` blocks, runs in order in an empty folder."""

import inspect
import re
import shlex
from operator import attrgetter
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from click.testing import CliRunner

import thinslab
from thinslab.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def examples(name):
    return re.findall(
        r"^```(python|console)\n(.*?)^```", PAGES[name].read_text(encoding="utf-8"), re.M | re.S
    )


@pytest.mark.parametrize("name", [name for name in PAGES if examples(name)])
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    variables = {}
    for language, block in examples(name):
        if language == "python":
            exec(compile(block, name, "exec"), variables)
        for line in re.findall(r"^\$ thinslab (.*)", block, re.M):
            result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
            assert result.exit_code == 0, result.output
    plt.close("all")


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for file, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[name].read_text(encoding="utf-8")
    ):
        path = PAGES[name].parent / file if file else PAGES[name]
        assert path.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_readme_lists_every_page_and_ci_runs_its_test_command():
    readme = PAGES["README.md"].read_text(encoding="utf-8")
    assert [name for name in PAGES if name != "README.md" and f"docs/{name}" not in readme] == []
    assert re.search(r"^python .*pytest.*", readme, re.M)[0] in (ROOT / ".ci" / "run").read_text()


def test_the_python_reference_has_each_functions_arguments():
    section = PAGES["python.md"].read_text(encoding="utf-8").partition("## Functions")[2]
    rows = re.findall(r"^\| `([\w.]+)\((.*?)\)`", section, re.M)
    assert rows
    for name, arguments in rows:
        signature = inspect.signature(attrgetter(name)(thinslab))
        bare = [
            each.replace(annotation=each.empty, default=each.empty) for each in signature.parameters.values()
        ]
        assert f"({arguments})" == str(inspect.Signature(bare)), name
