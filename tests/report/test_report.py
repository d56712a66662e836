import base64
import html
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import thinslab as ts
from thinslab.report.phrases import number

QUICK = {"n_jobs": 1, "random_state": 0}
SCRIPT, IMAGE = "<script>alert(1)</script>", '"><img src=x onerror=alert(2)>'
HOSTILE = [SCRIPT, IMAGE, "{{ 7 * 7 }} $a_{$ 收率\x07", "</style>" + "w" * 150]


def text_of(path, section="main"):
    page = path.read_text(encoding="utf-8")
    start, end = ("<main>", "</main>") if section == "main" else (f'<section id="{section}">', "</section>")
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page.split(start)[1].split(end)[0])).split())


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """A model whose every name, level and row label is markup, and its report."""
    X, y, _ = ts.make_weak_sparse(40, 0, strong=[2, 1, 1, 1], random_state=0)
    frame = pd.DataFrame(X, [f"<b id=b{row}>" for row in range(40)], HOSTILE)
    frame = frame.assign(**{"<i>copy": X[:, 3], "<u>": ["<s>", "</table>"] * 20, "<hr>": 1})
    model = ts.SparseRegressor(draws=150, **QUICK).fit(frame[:30], y[:30])
    path = tmp_path_factory.mktemp("report") / "hostile.html"
    model.report(path, model.propose(frame[30:], n=3), target="</title><em>yield")
    return model, path


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on PATH")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.mark.parametrize("width", [1100, 360])
def test_in_a_browser_nothing_runs_loads_or_spills(hostile, browser, width):
    # With the page's own policy lifted, escaping alone has to hold as well.
    for lifted in (False, True):
        page, events = browser.new_page(viewport={"width": width, "height": 800}, bypass_csp=lifted), []
        for kind in ("console", "pageerror", "dialog", "request"):
            page.on(kind, lambda event, events=events: events.append(getattr(event, "url", str(event))))
        page.goto(hostile[1].as_uri())
        assert [event for event in events if not event.startswith("data:")] == [hostile[1].as_uri()]
        assert page.locator("script, em, u, s, i, hr, b[id], [onerror]").count() == 0
        assert all(name in page.inner_text("#matters") for name in (SCRIPT, IMAGE, "{{ 7 * 7 }}"))
        assert page.title() == "What matters for </title><em>yield"
        assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 7
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.close()


def test_names_stay_text_inside_the_pictures(hostile):
    sources = re.findall(r"base64,([^\"]+)", hostile[1].read_text(encoding="utf-8"))
    pictures = [ElementTree.fromstring(base64.b64decode(source)) for source in sources]
    assert not any(element.tag.endswith("script") for picture in pictures for element in picture.iter())
    assert any(SCRIPT in picture.itertext() for picture in pictures)


def test_the_answer_comes_first_with_the_models_figures(hostile):
    model, path = hostile
    sections = re.findall(r'<section id="(\w+)"', path.read_text(encoding="utf-8"))
    assert sections[:5] == ["matters", "predicts", "trust", "next", "plots"]
    assert number(model.credible_sets()[0].effect) in text_of(path, "matters")
    assert number(model.loo().rmse) in text_of(path, "predicts")
    assert "<b id=b3" in text_of(path, "next") and "any remaining candidate" in text_of(path, "next")
    assert "'<hr>'" in text_of(path, "table") and "30 observations" in text_of(path, "methods")


def test_a_notebook_shows_the_findings_as_text(hostile):
    shown = hostile[0]._repr_mimebundle_()["text/html"]
    assert html.escape(SCRIPT) in shown and SCRIPT not in shown and "30 rows" in shown
    assert "What matters" not in ts.SparseRegressor()._repr_mimebundle_()["text/html"]


def test_noise_and_a_thin_signal_are_told_apart(tmp_path):
    rng = np.random.default_rng(0)
    X, shared = rng.normal(size=(20, 100)), rng.normal(size=(20, 1))
    ts.SparseRegressor(draws=150, **QUICK).fit(X, shared[:, 0]).report(tmp_path / "noise.html")
    assert "Nothing is shown to matter" in text_of(tmp_path / "noise.html")
    assert "Nearest miss" in text_of(tmp_path / "noise.html", "matters")
    ts.SparseRegressor(draws=150, **QUICK).fit(X + 0.6 * shared, shared[:, 0]).report(tmp_path / "thin.html")
    assert "none can be singled out" in text_of(tmp_path / "thin.html")


def test_trouble_is_at_the_top(tmp_path):
    X, y, _ = ts.make_weak_sparse(20, 3, random_state=0)
    X[1], y[1], y[5] = X[0], y[0], y[5] + 6
    ts.SparseRegressor(draws=30, **QUICK).fit(X, y).report(tmp_path / "r.html")
    trust = text_of(tmp_path / "r.html", "trust")
    assert all(words in trust for words in ("With care", "not converged", "outlier: row 5", "replicates"))
    assert "outlier" not in text_of(tmp_path / "r.html", "table")


def test_a_classifier_is_reported_in_its_own_terms(tmp_path):
    X, y, _ = ts.make_weak_sparse(50, 3, strong=[2], noise_sd=1, random_state=0)
    model = ts.SparseClassifier(draws=200, **QUICK).fit(X[:40], np.where(y[:40] > 0, "toxic", "safe"))
    model.report(tmp_path / "r.html", model.propose(X[40:], n=2))
    text = text_of(tmp_path / "r.html")
    assert "higher chance that the target is 'toxic'" in text and "probit regression" in text
    assert "right class" in text and "RMSE" not in text and "Residuals" not in text


def test_it_stays_small_with_20000_predictors(tmp_path):
    X, y, _ = ts.make_weak_sparse(12, 19_999, strong=[3], weak_sd=0, noise_sd=1, random_state=0)
    ts.SparseRegressor(chains=1, draws=50, **QUICK).fit(X, y).report(tmp_path / "wide.html")
    assert "20,000 predictors" in text_of(tmp_path / "wide.html")
    assert (tmp_path / "wide.html").stat().st_size < 1e6


def test_a_refusal_leaves_the_old_file(hostile, tmp_path):
    (path := tmp_path / "r.html").write_text("old")
    with pytest.raises(ts.InputError, match="propose"):
        hostile[0].report(path, proposals=[1, 2])
    with pytest.raises(NotFittedError):
        ts.SparseRegressor().report(path)
    with pytest.raises(ts.InputError, match="folder"):
        hostile[0].report(tmp_path / "absent" / "r.html")
    assert path.read_text() == "old" and [*tmp_path.iterdir()] == [path]


def test_numbers_read_naturally():
    values = [12345.6, -0.0012345, 0.99996, 0.0, 2e-9, np.nan]
    assert [*map(number, values)] == ["12,300", "−0.00123", "1.00", "0", "2e−09", "–"]
