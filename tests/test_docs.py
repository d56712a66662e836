"""Every `python` block of a page, and every `$` line of its `console` blocks, runs in order in an empty folder."""

import re
import shlex
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from click.testing import CliRunner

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
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", PAGES[name].read_text(encoding="utf-8"))
    assert [target for target in targets if not (PAGES[name].parent / target).exists()] == []


def test_the_readme_lists_every_page_and_ci_runs_its_test_command():
    readme = PAGES["README.md"].read_text(encoding="utf-8")
    assert [name for name in PAGES if name != "README.md" and f"docs/{name}" not in readme] == []
    assert re.search(r"^python .*pytest.*", readme, re.M)[0] in (ROOT / ".ci" / "run").read_text()
