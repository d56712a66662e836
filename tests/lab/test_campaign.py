import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist

import thinslab as ts

MEASURED = ["CCO", "CCCO", "CCCCO", "CCCCCO", "CCN", "CCCN", "c1ccccc1", "CC(=O)O"]
RESULTS = [1.0, 2.1, 2.9, 4.2, 1.3, 2.2, 3.5, 0.7]


def quick():
    return ts.SparseRegressor(draws=50, random_state=0, n_jobs=1)


def sheet(measured=12, rows=60):
    rng = np.random.default_rng(0)
    ids = pd.Index([f"s{row}" for row in range(rows)], name="id")
    table = pd.DataFrame(rng.standard_normal((rows, 4)), index=ids, columns=list("abcd"))
    truth = 2 * table["a"] + 0.1 * rng.standard_normal(rows)
    return table.assign(y=truth.where(np.arange(rows) < measured).astype(object)), truth


def molecules(cells):
    cells = dict(zip(MEASURED, RESULTS, strict=True)) | cells
    return pd.DataFrame({"smiles": list(cells), "y": pd.Series(list(cells.values()), dtype=object)})


def test_a_campaign_from_nothing_finds_the_best_and_says_stop():
    table, truth = sheet(measured=0)
    chances, seen = [], []
    for _ in range(4):
        batch = ts.propose(table, "y", margin=0.2, model=quick())
        table.loc[batch.index, "y"] = truth[batch.index]
        chances.append(batch.attrs["stopping_chance"])
        seen += batch.index.tolist()
    assert len(set(seen)) == 20 and truth.idxmax() in seen
    assert chances[0] is None and chances[-1] < 0.05


def test_the_sheet_gives_what_the_estimator_gives():
    table, truth = sheet()
    X = table.drop(columns="y")
    table.loc["s20", "y"], table.loc["s21", "y"] = "Pending ", "failed"
    model = quick().fit(X[:12], truth[:12], pool=X[12:].drop(["s20", "s21"]))
    expected = model.propose(X, pending=["s20"], exclude=["s21"])
    pd.testing.assert_frame_equal(ts.propose(table, "y", model=quick()), expected)


def test_closed_molecules_stay_closed_under_any_spelling(tmp_path):
    closed = {
        "CCCCN": "pending",
        "CCCl": "failed",
        "OCC": None,
        "C1=CC=CC=C1": None,
        "NCCCC": None,
        "ClCC": None,
    }
    table, model = molecules(cells=closed | {"CCBr": None, "BrCC": None, "CCCCCCO": None}), quick()
    batch = ts.propose(table, "y", n=20, model=model)
    assert sorted(batch["smiles"]) == ["CCBr", "CCCCCCO"] and "short" in batch.attrs["notes"][-1]
    model.save(tmp_path / "model")
    reloaded = ts.load(tmp_path / "model").propose(table[["smiles"]], n=20, pending=[8], exclude=[9])
    pd.testing.assert_frame_equal(reloaded, batch)


def test_isomers_are_distinct_and_bad_smiles_come_last():
    isomers = ["C[C@H](N)CO", "C[C@@H](N)CO"]
    batch = ts.propose(molecules(cells=dict.fromkeys(["C1CC(", *isomers])), "y", model=quick())
    assert sorted(batch["smiles"][:2]) == sorted(isomers) and batch["smiles"].iloc[2] == "C1CC("
    assert any("not valid" in note for note in batch.attrs["notes"])


def test_a_measured_molecule_is_open_under_new_conditions():
    table = molecules(cells={"OCC": None, "OCCC": None}).assign(temp=[20, 40] * 4 + [60, 40])
    assert ts.propose(table, "y", model=quick())["smiles"].tolist() == ["OCC"]


@pytest.mark.parametrize("measured", [0, 2, 12])
@pytest.mark.parametrize("ids", ["index", "column", "none"])
def test_a_second_table_never_repeats_the_sheet(measured, ids):
    table, _ = sheet(measured, rows=20)
    table.loc["s12", "y"], table.loc["s13", "y"] = "pending", "n.d."
    expected = sorted(table["a"][table["y"].isna()])
    table = table if ids == "index" else table.reset_index(drop=ids == "none")
    further = table.drop(columns="y").iloc[::-1].rename(columns={"a": "A"})
    further = further if ids == "index" else further.reset_index(drop=True)
    for main in (table[table["y"].notna()], table[:16]):
        batch = ts.propose(main, "y", n=20, candidates=further, model=quick())
        assert sorted(batch["a"]) == expected and batch.index.is_unique


def test_a_second_table_with_the_target_offers_only_its_empty_rows():
    table, _ = sheet(14, rows=18)
    table.loc["s14", "y"] = "failed"
    assert sorted(ts.propose(table[:12], "y", candidates=table[12:], model=quick()).index) == [
        "s15",
        "s16",
        "s17",
    ]


def test_the_starting_batch_covers_the_clusters_that_are_still_bare():
    rng = np.random.default_rng(0)
    clusters = np.repeat(np.arange(6), 20)
    table = pd.DataFrame(5 * np.eye(6)[clusters] + rng.normal(0, 0.1, (120, 6)), columns=list("abcdef"))
    table["y"] = pd.Series({0: 1.0, 20: "pending"}, dtype=object)
    batch = ts.propose(table, "y", n=4)
    assert sorted(clusters[batch.index]) == [2, 3, 4, 5] and pdist(batch[list("abcdef")]).min() > 5
    assert batch["mean"].isna().all() and any("starting batch" in note for note in batch.attrs["notes"])


def test_equal_results_or_equal_rows_get_a_starting_batch():
    table, _ = sheet()
    flat, alike = table.assign(y=table["y"] * 0), table.copy()
    alike.iloc[:12, :4] = 1.0
    for stuck in (flat, alike):
        batch = ts.propose(stuck, "y")
        assert len(batch) == 5 and batch.attrs["stopping_chance"] is None


def test_without_candidates_the_message_says_how_to_add_them():
    with pytest.raises(ts.InputError, match="leave that cell empty"):
        ts.propose(sheet(measured=60)[0], "y")
    with pytest.raises(ts.InputError, match="none of the columns"):
        ts.propose(sheet()[0], "y", candidates=pd.DataFrame({"other": [1.0]}))
