import sys

import numpy as np
import pandas as pd
import pytest

from thinslab import Features, InputError
from thinslab.tables import descriptors
from thinslab.tables.encoder import fit_encoder

ALCOHOLS = ["CO", "CCO", "CCCO", "CC(C)O", "CCCCO"]
PEPTIDE = "N" + "C(Cc1ccccc1)C(=O)N" * 19 + "CC(=O)O"


def test_awkward_molecules_keep_their_rows():
    smiles = [
        "CCO",
        "[Na+].[Cl-]",
        "Cl[Pt](Cl)(N)N",
        "C1CC",
        "*CC(*)c1ccccc1",
        PEPTIDE,
        "C" * 900,
        "CC O",
        "O",
    ]
    encoder, encoded = fit_encoder(pd.DataFrame({"SMILES": smiles}, index=list("abcdefghi")))
    assert np.abs(encoded.matrix).max() < 1e6
    atoms = encoded.matrix[:, encoder.names.index("SMILES:HeavyAtomCount")]
    assert atoms[~encoded.unreadable].tolist() == [3, 2, 5, 8, 214, 1]
    assert "rows 'd', 'g', 'h' ('C1CC'" in " ".join(encoded.notes)


def test_several_columns_and_no_molecule():
    X = pd.DataFrame({"ligand_smiles": ["CP(C)C", None, "None", "CCP", "CP"], "substrate": ALCOHOLS})
    encoder, encoded = fit_encoder(X, Features(smiles="substrate"))
    assert {"ligand_smiles:MolWt", "substrate:MolWt"} <= set(encoder.names)
    assert encoded.matrix[:, encoder.names.index("ligand_smiles=(blank)")].tolist() == [0, 1, 1, 0, 0]
    assert not encoded.unreadable.any()


def test_keys_know_a_molecule_in_any_spelling():
    encoder, encoded = fit_encoder(pd.DataFrame({"smiles": ALCOHOLS, "temp": [0.3, 0.3, 1, 2, 3]}))
    again = encoder.transform(pd.DataFrame({"temp": [0.1 + 0.2, 0.4], "smiles": ["OCC", "OCC"]}))
    assert len(set(encoded.keys)) == 5
    assert [key in encoded.keys for key in again.keys] == [True, False]
    assert again.keys[0] == encoded.keys[1]


def test_numbers_with_many_blanks_beside_molecules_are_left_out():
    X = pd.DataFrame(
        {"smiles": ALCOHOLS * 2, "temp": [np.nan, *range(9)], "melting": [1.5, 2.5, *[np.nan] * 3] * 2}
    )
    assert fit_encoder(X)[0].input_columns == ["smiles", "temp"]
    assert fit_encoder(X.drop(columns="smiles"))[0].input_columns == ["temp", "melting"]


def test_each_molecule_is_computed_once(monkeypatch):
    computed, batch = [], descriptors._batch
    monkeypatch.setattr(descriptors, "_known", {})
    monkeypatch.setattr(
        descriptors, "_batch", lambda some, names: computed.extend(some) or batch(some, names)
    )
    fit_encoder(pd.DataFrame({"smiles": ["CCO", "OCC", "CCO", "CN"], "other smiles": "NC"}))
    assert sorted(computed) == ["CCO", "CN"]


def test_processes_give_the_same_values(monkeypatch):
    monkeypatch.setattr(descriptors, "_WORTH_PROCESSES", 1)
    monkeypatch.setattr(descriptors, "_BATCH", 2)
    serial, parallel = (descriptors._compute(ALCOHOLS, ["MolWt", "LogIpc"], n_jobs) for n_jobs in (1, 2))
    np.testing.assert_array_equal(serial, parallel)


def test_a_column_of_names_is_not_smiles():
    with pytest.raises(InputError, match="'smiles' does not hold SMILES: it has 'ethanol'"):
        fit_encoder(pd.DataFrame({"smiles": ["ethanol", "water", "CO"]}))


def test_without_rdkit_the_message_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit.Chem.Descriptors", None)
    with pytest.raises(InputError, match=r"pip install 'thinslab\[chem\]'"):
        fit_encoder(pd.DataFrame({"smiles": ["CCCCCCCCCCCCCF", "CCCCCCCCCCCCCBr"]}))
