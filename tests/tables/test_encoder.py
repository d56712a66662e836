import copy
import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

from thinslab import Features, InputError
from thinslab.tables.encoder import Encoder, fit_encoder


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "temp": rng.uniform(20, 90, 12),
            "time": rng.uniform(1, 9, 12),
            "solvent": ["THF", "DMF", "MeCN"] * 4,
        }
    )


def predictors(X, features=None, **given):
    encoder, encoded = fit_encoder(X, features, **given)
    return pd.DataFrame(encoded.matrix, encoded.labels, encoder.names), " ".join(encoded.notes)


def test_an_array_passes_through_uncopied():
    X = np.random.default_rng(0).normal(size=(5, 3))
    encoder, encoded = fit_encoder(X, None, always=[2, "x0"])
    assert encoded.matrix is X
    assert encoder.names == ["x0", "x1", "x2"]
    assert encoder.always.tolist() == [0, 2]
    assert encoded.keys is None


@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1e9, 0), (1, 1000)])
def test_units_and_origins_change_nothing(table, unit, origin):
    X = table[["temp", "time"]].assign(count=np.arange(12.0), same=0.1)
    X.loc[3, ["temp", "same"]] = np.nan
    (plain, notes), (moved, moved_notes) = predictors(X), predictors(X * unit + origin)
    np.testing.assert_allclose(moved, plain * unit + origin, rtol=1e-12)
    assert notes == moved_notes
    assert moved["same"].nunique() == 1


def test_new_rows_are_aligned_by_name(table):
    encoder, encoded = fit_encoder(table)
    shuffled = table[["solvent", "time", "temp"]].assign(extra=1).rename(columns={"temp": "Temp "})
    np.testing.assert_array_equal(encoder.transform(shuffled).matrix, encoded.matrix)
    np.testing.assert_array_equal(encoder.transform(table.iloc[[4]]).matrix, encoded.matrix[[4]])
    with pytest.raises(InputError, match=r"lacks 1 column.*'time'"):
        encoder.transform(table.drop(columns="time"))


def test_polars_gives_the_same(table):
    table.loc[2, "temp"] = np.nan
    pd.testing.assert_frame_equal(predictors(pl.from_pandas(table))[0], predictors(table)[0])


def test_constant_and_blank_columns_are_listed_and_not_needed_later(table):
    encoder, encoded = fit_encoder(table.assign(eq=2.5, empty=np.nan, metal="Pd"))
    assert "constant or blank in training: 'eq', 'empty', 'metal'" in " ".join(encoded.notes)
    np.testing.assert_array_equal(encoder.transform(table).matrix, encoded.matrix)
    assert encoder.transform(table.assign(metal="Ni")).unseen["metal"].all()


def test_blanks_are_filled_from_the_training_rows(table):
    pool = table.head(10).assign(temp=[np.nan, *[500.0] * 9])
    encoded = fit_encoder(table, pool=pool)[0].transform(pool)
    assert encoded.matrix[:, 0].tolist() == pytest.approx([table["temp"].mean(), *[500] * 9])
    assert "1 missing cell" in encoded.notes[0]


@pytest.mark.parametrize("errors", [["#DIV/0!", "n.d."], ["see notebook", "spilt"]])
def test_error_text_among_numbers_is_missing(table, errors):
    frame, notes = predictors(table.assign(time=[*errors, *["1,5", "2,5"] * 5]))
    assert frame["time"].tolist() == [2, 2, *[1.5, 2.5] * 5]
    assert all(error in notes for error in errors)


@pytest.mark.parametrize("cell", ["(20)", "20-"])
def test_an_unclear_sign_is_refused(table, cell):
    with pytest.raises(InputError, match=r"'temp', row 0: .* negative"):
        fit_encoder(table.assign(temp=[cell, *range(11)]))


def test_settings_that_mix_words_and_numbers_are_levels(table):
    encoder, _ = fit_encoder(table.assign(temp=["rt", "60", "80"] * 4, solvent=pd.Categorical([1, 2] * 6)))
    assert encoder.names == ["time", "temp=60", "temp=80", "temp=rt", "solvent=1", "solvent=2"]
    new = pd.DataFrame({"temp": [80.0], "time": [3], "solvent": [2]})
    assert encoder.transform(new).matrix.tolist() == [[3, 0, 1, 0, 0, 1]]


def test_a_unit_is_dropped_but_another_unit_is_never_taken_for_it(table):
    encoder, encoded = fit_encoder(table.assign(time=[f"{k} min" for k in range(12)]))
    assert encoded.matrix[:, 1].tolist() == list(range(12))
    new = encoder.transform(table.head(2).assign(time=["30 min", "2 h"]))
    assert new.matrix[:, 1].tolist() == [30, 5.5]
    assert "'2 h'" in new.notes[0]


def test_infinity_is_refused(table):
    table.loc[4, "time"] = np.inf
    with pytest.raises(InputError, match="Row 4, column 'time'"):
        fit_encoder(table)


def test_an_unseen_level_is_the_average_level_and_flagged(table):
    new = table.head(2).assign(solvent=["water", "THF"])
    encoder, _ = fit_encoder(table)
    encoded = encoder.transform(new)
    np.testing.assert_allclose(encoded.matrix[:, encoder.factors["solvent"]], [[1 / 3] * 3, [0, 0, 1]])
    assert encoded.unseen["solvent"].tolist() == [True, False]
    assert "'water'" in encoded.notes[0]
    assert "solvent=water" in fit_encoder(table, pool=new)[0].names


def test_none_and_blank_are_levels_and_spellings_are_merged(table):
    ligands = ["None", None, "P(Ph)3 ", "P(Ph)3", "p(ph)3", "Co", "CO", "", "None", "Co", "CO", "P(Ph)3"]
    frame, notes = predictors(table[["temp"]].assign(L=ligands))
    assert frame.iloc[:, 1:].sum().to_dict() == {
        "L=(blank)": 2,
        "L=CO": 2,
        "L=Co": 2,
        "L=None": 2,
        "L=P(Ph)3": 4,
    }
    assert "'L=p(ph)3'" in notes


def test_two_names_for_one_factor_are_merged(table):
    frame, notes = predictors(table.assign(long=table["solvent"] + " (anhydrous)"))
    assert list(frame) == list(predictors(table)[0])
    assert "'long' into 'solvent'" in notes


def test_an_id_labels_the_rows(table):
    frame, notes = predictors(table.assign(sample_no=range(101, 113), title=list("abcdefghijkl")))
    assert list(frame.index) == list(range(101, 113))
    assert list(frame) == list(predictors(table)[0])
    assert "'sample_no' as the id" in notes
    assert "'title'" in notes


def test_an_all_numeric_table_keeps_a_place_for_what_it_leaves_out(table):
    frame, _ = predictors(table[["temp"]].assign(run=range(12)))
    assert frame["run"].tolist() == [0] * 12


@pytest.mark.parametrize("lacks", ["blank", "absent", "n.d.", "whole sheet"])
def test_what_most_candidates_lack_is_left_out(table, lacks):
    table = table.assign(purity=np.linspace(0, 1, 12), colour=["red", "blue"] * 6).rename_axis("id")
    pool = (
        table.head(3)
        .set_axis(pd.Index([20, 21, 22], name="id"))
        .assign(purity=[np.nan, np.nan, 0.5], colour="")
    )
    pool = {
        "blank": pool,
        "absent": pool.drop(columns=["purity", "colour"]),
        "n.d.": pool.assign(purity="n.d."),
        "whole sheet": pd.concat([table, pool]),
    }[lacks]
    encoder, encoded = fit_encoder(table, pool=pool)
    assert encoder.input_columns == ["temp", "time", "solvent"]
    assert "'purity', 'colour'" in " ".join(encoded.notes)
    assert "purity" not in fit_encoder(table, Features(use="*"), pool=pool)[0].names
    assert "purity" in fit_encoder(table, Features(use=["*", "pur*"]), pool=pool)[0].names


def test_remarks_are_left_out_and_a_counter_is_pointed_out(table):
    frame, notes = predictors(table.assign(Comments=["", "poor yield"] * 6, day=range(1, 13)))
    assert set(frame) == {*predictors(table)[0], "day"}
    assert "'Comments'" in notes
    assert "'day' counts the rows" in notes


def test_use_and_ignore_take_globs(table):
    table = table.rename(columns={"time": "time [h]"})
    assert list(predictors(table, Features(use="T*"))[0]) == ["temp", "time [h]"]
    assert list(predictors(table, Features(ignore=["time [h]", "sol*"]))[0]) == ["temp"]
    with pytest.raises(InputError, match=r"'tmep' for --ignore\. Did you mean 'temp'"):
        fit_encoder(table, Features(ignore="tmep"))
    with pytest.raises(InputError, match="No column is left"):
        fit_encoder(table, Features(ignore="*"))


def test_always_takes_a_whole_factor(table):
    assert fit_encoder(table, always=["Solvent", 0])[0].always.tolist() == [0, 2, 3, 4]
    with pytest.raises(InputError, match="'age' for --always"):
        fit_encoder(table, always=["age"])


def test_logarithms():
    X = pd.DataFrame({"a": [1, np.e, np.nan], "zeros": [0, 2, 8], "signed": [-1, 0, 5]})
    frame, notes = predictors(X, Features(log_predictors=True))
    np.testing.assert_allclose(frame.T, [[0, 1, 0.5], np.log([1, 2, 8]), [-1, 0, 5]])
    assert "negative values: 'signed'" in notes


def test_interactions(table):
    table = table.assign(base=["A", "B"] * 6, same=1)
    encoder, encoded = fit_encoder(table, Features(interactions=True))
    frame = pd.DataFrame(encoded.matrix, columns=encoder.names)
    pairs = frame.filter(like=" * ")
    assert pairs.shape[1] == 1 + 2 * 5 + 3 * 2
    assert encoder.indicators.sum() == 5 + 3 * 2
    np.testing.assert_array_equal(frame["base=A * solvent=THF"], frame["base=A"] * frame["solvent=THF"])
    moved = predictors(table.assign(temp=table["temp"] + 273), Features(interactions=True))[0]
    np.testing.assert_allclose(moved[pairs.columns], pairs, atol=1e-9)
    assert np.isfinite(encoder.transform(table.assign(temp=1e163, time=1e163)).matrix).all()


def test_too_many_interactions_are_refused():
    with pytest.raises(InputError, match=r"With interactions.*--use"):
        fit_encoder(np.random.default_rng(0).normal(size=(3, 5000)), Features(interactions=True))


def test_the_state_is_plain_and_restores_the_encoder(table):
    table = table.assign(smiles=["CCO", "CCN"] * 6, time=[f"{k} h" for k in range(12)])
    encoder, encoded = fit_encoder(table, Features(interactions=True, log_predictors=True), always=["temp"])
    text = json.dumps(encoder.to_state(), default=lambda array: {"array": array.tolist()})
    state = json.loads(
        text, object_hook=lambda found: np.array(found["array"]) if "array" in found else found
    )
    for restored in Encoder.from_state(state), pickle.loads(pickle.dumps(encoder)), copy.deepcopy(encoder):
        assert restored.names == encoder.names
        assert restored.always.tolist() == [0]
        np.testing.assert_array_equal(restored.transform(table).matrix, encoded.matrix)
