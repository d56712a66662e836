import csv
import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import thinslab as ts
from thinslab.cli.main import main
from thinslab.cli.options import PRIORS


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def fitted(*arguments):
    found = json.loads(run("fit", *arguments, "--json").stdout)
    return found | {"predictors": pd.DataFrame(found["predictors"]).set_index("name")}


def lab_sheet():
    rng = np.random.default_rng(0)
    sheet = pd.DataFrame(rng.normal(size=(24, 4)).round(2), columns=list("abcd"))
    sheet = sheet.assign(solvent=["THF", "DMF"] * 12, id=[f"{k:03}" for k in range(24)])
    sheet["Yield"] = (50 + 12 * sheet["a"] + 9 * (sheet["solvent"] == "THF") + rng.normal(size=24)).round(1)
    sheet.loc[20:, "Yield"] = np.nan
    return sheet


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lab_sheet().to_csv("sheet.csv", index=False)
    return tmp_path


def test_the_commands_give_what_python_gives(folder):
    sheet = lab_sheet().set_index("id")
    y = sheet.pop("Yield")
    model = ts.SparseRegressor(random_state=0).fit(sheet[:20], y[:20], pool=sheet[20:])
    found = fitted("sheet.csv", "--target", "yield", "--out", "model")
    assert (found["n_rows"], found["n_predictors"], found["converged"]) == (20, 6, True)
    pd.testing.assert_frame_equal(found["predictors"], model.summary(), check_names=False)
    assert ts.load("model").notes_ == found["notes"]

    printed = run("predict", "model", "sheet.csv").stdout
    predictions = pd.read_csv(io.StringIO(printed), dtype={"id": str}, index_col=0)
    pd.testing.assert_frame_equal(predictions, model.predict_table(sheet))
    assert run("predict", "model", "sheet.csv", "--out", "out.csv").stdout == ""
    assert (folder / "out.csv").read_text() == printed


@pytest.fixture(scope="module")
def clean_fit(tmp_path_factory):
    path = tmp_path_factory.mktemp("clean") / "sheet.csv"
    lab_sheet().to_csv(path, index=False)
    return path.with_name("variant.csv"), fitted(path, "--target", "Yield")["predictors"]


SAVED_AS = {
    "sep": st.sampled_from(",;\t|"),
    "decimal": st.sampled_from(".,"),
    "lineterminator": st.sampled_from(["\n", "\r\n", "\r"]),
}


@given(style=st.fixed_dictionaries(SAVED_AS), target=st.sampled_from(["Yield", "yield", "YIELD", "yIELD"]))
def test_any_separator_mark_line_end_and_case_give_the_same_fit(clean_fit, style, target):
    path, clean = clean_fit
    lab_sheet().to_csv(path, index=False, **style)
    pd.testing.assert_frame_equal(fitted(path, "--target", target)["predictors"], clean, check_exact=True)


@given(order=st.permutations(list(lab_sheet())))
def test_any_column_order_gives_the_same_fit_within_monte_carlo_error(clean_fit, order):
    path, clean = clean_fit
    lab_sheet()[order].to_csv(path, index=False)
    found = fitted(path, "--target", "Yield")["predictors"].loc[clean.index]
    # Four standard errors of the difference between two runs of 400 effective draws.
    error = 4 * np.sqrt(2 / 400)
    assert np.all(abs(found["mean"] - clean["mean"]) <= error * clean["sd"])
    assert np.all(abs(found["inclusion"] - clean["inclusion"]) <= error * 0.5)


@pytest.mark.parametrize("prior", PRIORS)
def test_each_prior(folder, prior):
    result = run("fit", "sheet.csv", "--target", "Yield", "--prior", prior, "--out", "model")
    assert "20 rows, 6 predictors" in result.stdout
    assert "'id' as the id" in result.stderr
    assert type(ts.load("model").prior).__name__ == PRIORS[prior]


def test_the_options_reach_the_estimator(folder):
    options = (
        "--ignore d --always b --interactions --bounds 0 100 --expected-active 2 --noise-floor 0.01 --seed 3"
    )
    run("fit", "sheet.csv", "--target", "Yield", "--out", "model", *options.split())
    model = ts.load("model")
    assert model.features == ts.Features(ignore="d", interactions=True)
    assert (list(model.always), model.prior.expected_active, model.noise_floor) == (["b"], 2, 0.01)
    assert model.random_state == 3
    table = model.predict_table(lab_sheet().assign(a=np.linspace(-9, 9, 24)))
    assert 0 <= table["lower"].min() < table["upper"].max() <= 100


def test_an_outcome_that_candidates_lack_is_not_used(folder):
    sheet = lab_sheet()
    sheet.assign(area=3 * sheet["Yield"]).to_csv("sheet.csv", index=False)
    found = fitted("sheet.csv", "--target", "Yield")
    assert "area" not in found["predictors"].index
    assert any("'area'" in note for note in found["notes"])


def test_names_stay_text(folder):
    names = {"a": "[bold]<script>:smile:\x1b[2J", "id": "=id"}
    ids = ["=1+1", "@x", "-A1", "-5", *lab_sheet()["id"][4:]]
    lab_sheet().assign(id=ids).rename(columns=names).to_csv("sheet.csv", index=False)
    result = run("fit", "sheet.csv", "--target", "Yield", "--id", "=id", "--out", "model")
    assert "[bold]<script>:smile:\\x1b[2J" in result.stdout
    first = [row[0] for row in csv.reader(io.StringIO(run("predict", "model", "sheet.csv").stdout))]
    assert first[:6] == ["'=id", "'=1+1", "'@x", "'-A1", "-5", "004"]


def test_a_name_that_the_output_cannot_encode_is_escaped(folder):
    lab_sheet().rename(columns={"a": "ΔG"}).to_csv("sheet.csv", index=False)
    result = CliRunner(charset="cp1252").invoke(main, ["fit", "sheet.csv", "--target", "Yield"])
    assert "\\u0394G" in result.stdout


def test_one_row_without_an_id_can_be_predicted(folder):
    run("fit", "sheet.csv", "--target", "Yield", "--out", "model")
    (folder / "new.csv").write_text("SOLVENT;d;c;b;a\nwater;0;0;;1,5\n")
    result = run("predict", "model", "new.csv")
    [row] = csv.DictReader(io.StringIO(result.stdout))
    assert (row["row"], row["outside_data"]) == ("1", "True")
    assert float(row["mean"]) == pytest.approx(50 + 18 + 4.5, abs=2)
    assert "'water'" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit nowhere.csv --target y", "nowhere.csv"),
        ("fit sheet.csv --target yeild", "Did you mean 'Yield'"),
        ("fit sheet.csv --target solvent --continuous", "must hold numbers"),
        ("fit sheet.csv --target Yield --id Yield", "both"),
        ("fit sheet.csv --target Yield --out ./sheet.csv", "is an input"),
        ("fit sheet.csv --target Yield --out no/model", "folder does not exist"),
        ("fit sheet.csv --target Yield --log-target --bounds 0 100", "Choose one"),
        ("fit sheet.csv --target Yield --bounds 0 1", "row '000'"),
        ("fit sheet.csv --target Yield --prior ridge --expected-active 2", "--expected-active"),
        ("predict sheet.csv sheet.csv", "sheet.csv"),
        ("options", "No such command"),
    ],
)
def test_bad_input_exits_2_with_one_message(folder, arguments, message):
    before = (folder / "sheet.csv").read_bytes()
    result = run(*arguments.split(), status=2)
    assert message in result.stderr
    assert result.stderr.count("Error:") == 1
    assert result.stdout == ""
    assert (folder / "sheet.csv").read_bytes() == before


def test_help_imports_nothing_heavy():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "thinslab", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "predict" in result.stdout
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert not imported & {"numpy", "pandas", "rich", "sklearn", "numba"}


def test_golub_as_saved(shared_data):
    files = shared_data / "as-saved"
    found = fitted(
        files / "data_set_ALL_AML_train.csv",
        *("--transpose", "--id", "Gene Accession Number"),
        *("--targets", files / "ALL_AML_labels.csv", "--target", "is_AML"),
    )
    assert (found["n_rows"], found["n_predictors"]) == (38, 7129)
    assert "X95735_at" in found["predictors"].index
    assert all(text in " ".join(found["notes"]) for text in ["'call'", "34 ids"])


def test_suzuki_as_saved(shared_data):
    found = fitted(
        shared_data / "as-saved/aap9112_Data_File_S1.xlsx", "--target", "Product_Yield_PCT_Area_UV"
    )
    for factor, count in ("Ligand_Short_Hand", 12), ("Reagent_1_Short_Hand", 8):
        assert found["predictors"].index.str.startswith(f"{factor}=").sum() == count
        assert f"{factor}=None" in found["predictors"].index
    assert any("outcome" in note and "Ion_Count" in note for note in found["notes"])


def test_photoswitches_as_saved(shared_data):
    found = fitted(shared_data / "as-saved/photoswitches.csv", "--target", "E isomer pi-pi* wavelength in nm")
    assert found["n_rows"] == 392
    assert any("13 candidates" in note for note in found["notes"])
    assert not found["predictors"].index.str.contains("wavelength").any()


def test_perovskites_as_saved(shared_data):
    found = fitted(shared_data / "as-saved/Perovskite_dataset.csv", "--target", "Instability index")
    assert (found["n_rows"], set(found["predictors"].index)) == (139, {"CsPbI", "FAPbI", "MAPbI"})
