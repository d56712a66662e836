import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import thinslab as ts
from thinslab import model_file

FIXTURES = Path(__file__).parent / "fixtures"


def table(rows, seed):
    X, y, _ = ts.make_weak_sparse(rows, n_weak=3, random_state=seed)
    frame = pd.DataFrame(X, pd.Index([f"r{i}" for i in range(rows)], name="id"), list("abcde"))
    return frame.assign(solvent=np.resize(["water", "DMSO", "THF"], rows), fixed=1.0), y


def fitted(kind):
    X, y = table(14, 0)
    short = {"draws": 10, "random_state": 0}
    if kind == "classifier":
        return ts.SparseClassifier(**short).fit(X, np.where(y > 0, "yes", "no"))
    if kind == "default":
        return ts.SparseRegressor(**short).fit(X, y)
    prior, features = (
        ts.RegularizedHorseshoe(ts.HalfCauchy(0.1)),
        ts.Features(ignore=["e"], interactions=True),
    )
    model = ts.SparseRegressor(
        prior, noise_df=4, always=["c"], features=features, transform=(-20, 20), **short
    )
    return model.fit(X, y, y_sd=0.1, censored=[1] + [0] * 13)


KINDS = pytest.mark.parametrize("kind", ["default", "everything", "classifier"])


@KINDS
def test_a_model_comes_back_whole(kind, tmp_path):
    model, new = fitted(kind), table(5, 1)[0]
    model.save(tmp_path / "model")
    loaded = ts.load(tmp_path / "model")
    assert (type(loaded), loaded.get_params(), loaded.notes_) == (
        type(model),
        model.get_params(),
        model.notes_,
    )
    assert loaded.diagnostics_ == model.diagnostics_
    pd.testing.assert_frame_equal(loaded.summary(), model.summary())
    pd.testing.assert_frame_equal(loaded.predict_table(new), model.predict_table(new))
    np.testing.assert_array_equal(loaded.predict(new), model.predict(new))
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


@KINDS
def test_files_of_format_1_give_what_they_gave(kind):
    model = ts.load(FIXTURES / f"format1-{kind}.thinslab")
    expected = json.loads((FIXTURES / "format1-answers.json").read_text())[kind]
    np.testing.assert_allclose(model.summary().sort_index(), expected["summary"], atol=1e-8)
    new = pd.DataFrame(expected["rows"])
    np.testing.assert_allclose(model.predict_interval(new), expected["intervals"], atol=1e-8)


def test_it_holds_no_pickle():
    with zipfile.ZipFile(FIXTURES / "format1-everything.thinslab") as archive:
        description, *arrays = archive.namelist()
        assert json.loads(archive.read(description))["format"] == 1
        assert all(np.load(archive.open(name), allow_pickle=False).dtype.kind in "biuf" for name in arrays)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-30],
        lambda data: data[: len(data) // 2],
        lambda data: b"",
        lambda data: b"id,y\n1,2\n",
        lambda data: data[:5000] + bytes(300 * [85]) + data[5300:],
    ],
)
def test_a_damaged_file_is_refused(damage, tmp_path):
    (tmp_path / "model").write_bytes(damage((FIXTURES / "format1-default.thinslab").read_bytes()))
    with pytest.raises(ts.InputError, match="truncated or damaged"):
        ts.load(tmp_path / "model")


def test_a_file_from_a_newer_release_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT", model_file.FORMAT + 1)
        fitted("default").save(tmp_path / "model")
    with pytest.raises(ts.InputError, match=r"newer thinslab.*Upgrade"):
        ts.load(tmp_path / "model")


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(*arguments, **options):
        raise OSError(28, "No space left on device")

    model = fitted("default")
    (tmp_path / "model").write_text("old")
    monkeypatch.setattr(np, "save", full_disk)
    with pytest.raises(OSError, match="No space"):
        model.save(tmp_path / "model")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
