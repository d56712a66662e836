import csv
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from thinslab import InputError, read_table
from thinslab.tables import limits
from thinslab.tables.sheet import split_sheet

CLEAN = "id,solvent,conc µM,yield\n007,THF,0.5,12.25\n008,None,1500,30\n009,,-2.75,\n010,DMF,3,41.5\n"
LINES = CLEAN.splitlines()
EXPECTED = pd.DataFrame(
    {
        "solvent": np.array(["THF", "None", np.nan, "DMF"], dtype=object),
        "conc µM": [0.5, 1500, -2.75, 3],
        "yield": [12.25, 30, np.nan, 41.5],
    },
    index=pd.Index(["007", "008", "009", "010"], name="id"),
)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def assert_clean(frame):
    pd.testing.assert_frame_equal(frame, EXPECTED, check_dtype=False, check_names=False)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1500", "1.500"),
        CLEAN.replace("1500", '"1,500"'),
        CLEAN.replace("1500", "1 500").replace("-", "−").replace("30", "30 %"),
        CLEAN.replace("0.5", "０.５"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\r\n"),
        CLEAN.replace("\n", "\n\n,,,\n"),
        CLEAN.replace("-2.75,", "-2.75"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "Screen 4, March\n\n" + CLEAN,
        "Screen 4,,,\nResponse:,yield,,\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.removeprefix("id,"),
        CLEAN.removeprefix("id"),
        "\n".join([LINES[0], ",,µM,%", *LINES[1:]]),
        "\n".join([*LINES[:3], LINES[0], *LINES[3:]]),
        CLEAN + "Mean,,375,27.9\nExported on Monday\n",
    ],
)
@pytest.mark.parametrize("target", [None, "YIELD "])
def test_a_file_as_people_save_it_reads_as_the_clean_one(saved, content, target):
    assert_clean(read_table(saved(content), target=target))


def test_gzip_and_parquet(saved, tmp_path):
    assert_clean(read_table(saved(gzip.compress(CLEAN.replace(",", "\t").encode()), "table.tsv.gz")))
    EXPECTED.to_parquet(tmp_path / "table.parquet")
    assert_clean(read_table(tmp_path / "table.parquet"))


def test_r_write_table(saved):
    frame = read_table(saved('"a" "y"\n"r 1" 1.5 2\n"r 2" NA 3\n"r 3" 4 5\n'), id="Unnamed: 0")
    assert list(frame.index) == ["r 1", "r 2", "r 3"]
    np.testing.assert_array_equal(frame, [[1.5, 2], [np.nan, 3], [4, 5]])


def test_a_single_column_with_decimal_commas(saved):
    assert read_table(saved("dose\n1,5\n2,25\n"))["dose"].tolist() == [1.5, 2.25]


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["About this file"])
    sheet = workbook.create_sheet("Runs")
    for row in [["Screen"], [], ["id", "x", "yield"], [7, 1.125, 0.45], [8, "#DIV/0!", "#N/A"], [9, 2, None]]:
        sheet.append(row)
    sheet["A4"].number_format, sheet["C4"].number_format = "000", "0%"
    workbook.save(path := tmp_path / "runs.xlsx")
    for chosen in None, "runs", 2:
        split = split_sheet(read_table(path, target="yield", sheet=chosen), "yield")
        assert split.y.to_dict() == {"007": 45}
        assert split.X["x"].tolist() == [1.125]
        assert split.remarks.to_dict() == {"8": "#N/A"}
        assert list(split.candidates.index) == ["9"]
    with pytest.raises(InputError, match=r"no sheet 'Other'.*'Runs'"):
        read_table(path, sheet="Other")


@pytest.mark.parametrize(
    ("content", "decimal", "value"),
    [
        ("a;y\n1.200;3\n2.500;4\n", ",", 1200),
        ("a;y\n1.200;3\n2.500;4\n", ".", 1.2),
        ('a,y\n"1,200",3\n', ".", 1200),
    ],
)
def test_an_open_decimal_mark_must_be_given(saved, content, decimal, value):
    with pytest.raises(InputError, match=r"'1[.,]200'.*--decimal"):
        read_table(saved(content))
    assert read_table(saved(content), decimal=decimal)["a"].iloc[0] == value


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "t.csv", "no cells"),
        (LINES[0], "t.csv", "no rows"),
        (CLEAN.replace("THF", "1,4-dioxane"), "t.csv", "Line 2 has 5 cells"),
        (CLEAN.replace("-2.75", "-2,75"), "t.csv", "Line 4 has 5 cells"),
        (CLEAN.replace("None", '"None'), "t.csv", "Line 3 .* quotation"),
        (CLEAN.replace("yield", "yeild"), "t.csv", "Did you mean 'yeild'"),
        (CLEAN.replace("solvent", "yield"), "t.csv", "More than one column"),
        (b"PK\3\4\0\0", "t.csv", "not a text file"),
        (gzip.compress(CLEAN.encode())[:30], "t.csv.gz", "gzip"),
        (CLEAN, "t.xlsx", "xlsx"),
        (CLEAN, "t.xls", "Save the table as xlsx"),
        (CLEAN, "t.parquet", "Parquet"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_cause(saved, content, name, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_table(saved(content, name), target="yield")


@pytest.mark.parametrize(
    ("name", "cells", "is_id"),
    [
        ("Sample No.", range(101, 111), True),
        ("Reaction_No", range(10), True),
        ("whatever", [f"compound {k}" for k in range(10)], True),
        ("carbon number", range(10), False),
        ("index", np.linspace(1.3, 1.5, 10), False),
        ("ligand_name", list("ABCDE") * 2, False),
        ("mass", [f"{k} mg" for k in range(10)], False),
        ("smiles", ["C" * k for k in range(1, 11)], False),
    ],
)
def test_the_id_column_is_guessed(saved, name, cells, is_id):
    frame = read_table(saved(pd.DataFrame({"x": np.arange(10) / 3, name: cells}).to_csv(index=False)))
    assert (frame.index.name == name) == is_id == (name not in frame)
    assert any("as the id" in note for note in frame.attrs["notes"]) == is_id


def test_predictors_in_rows_with_the_target_in_another_file(saved):
    data = saved("about,gene,01,call,02,call,03,call\nkinase,g1,1,A,2,P,3,A\nkinase,g2,4,P,5,P,6,A\n")
    labels = saved("patient,age,y,other\n3,50,0.5,1\n1,60,1.5,2\n9,70,2.5,3\n", "labels.csv")
    frame = read_table(data, transpose=True, targets=labels, target="Y", expect=["age"])
    assert list(frame.index) == ["01", "02", "03"]
    assert list(frame) == ["age", "y", "g1", "g2"]
    np.testing.assert_array_equal(frame, [[60, 1.5, 1, 4], [np.nan, np.nan, 2, 5], [50, 0.5, 3, 6]])
    notes = " ".join(frame.attrs["notes"])
    assert all(
        text in notes for text in ["'call'", "matched no row: '9'", "no target there: '02'", "'other'"]
    )


@pytest.mark.parametrize(
    ("labels", "message"),
    [("id,z\na,1\nb,2\n", "No id"), ("id,z\n007,1\n007,2\n", "different values .* '007'")],
)
def test_a_join_that_cannot_be_right_is_refused(saved, labels, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(CLEAN), targets=saved(labels, "labels.csv"), target="z")


def test_only_an_empty_target_cell_marks_a_candidate(saved):
    sheet = split_sheet(read_table(saved("x,y\n1,2 nm\n2,\n3,pending\n4,NA\n5, \n6,7\n"), target="y"), "y")
    assert sheet.y.to_dict() == {1: 2, 6: 7}
    assert list(sheet.candidates.index) == [2, 5]
    assert sheet.remarks.to_dict() == {3: "pending", 4: "NA"}
    assert "3 ('pending'), 4 ('NA')" in sheet.notes[-1]


def test_rows_numbered_in_advance_are_no_candidates(saved):
    assert list(split_sheet(read_table(saved(CLEAN + "011,,,\n012,,,\n")), "yield").candidates.index) == [
        "009"
    ]


def test_smiles_can_be_the_id_as_well(saved):
    frame = read_table(saved("SMILES,y\nCCO,1\nCCN,2\n"), id="smiles")
    assert list(frame.index) == list(frame["SMILES"]) == ["CCO", "CCN"]


def test_a_file_past_the_limits_is_refused_before_it_is_parsed(saved, monkeypatch):
    monkeypatch.setattr(csv, "reader", None)
    tall = gzip.compress(b"x,y\n" + b"1,2\n" * (limits.MAX_ROWS + 1), compresslevel=1)
    with pytest.raises(InputError, match="rows; the limit is 1,000,000"):
        read_table(saved(tall, "tall.csv.gz"))


@pytest.mark.parametrize(
    ("limit", "unit"), [("MAX_COLUMNS", "columns"), ("MAX_CELLS", "cells"), ("MAX_BYTES", "GB")]
)
def test_each_limit_holds(saved, monkeypatch, limit, unit):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(InputError, match=unit):
        read_table(saved(CLEAN))


def test_cells_stay_in_place_across_chunks(saved):
    values = np.arange(300 * 500.0).reshape(300, 500) + 0.5
    frame = pd.DataFrame(values).add_prefix("g").assign(name=[f"s{k}" for k in range(300)])
    read = read_table(saved(frame.to_csv(index=False, sep=";", decimal=",")))
    np.testing.assert_array_equal(read, values)
    assert list(read.index) == list(frame["name"])


@given(
    values=st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=6, max_size=6),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_every_number_is_read_exactly(tmp_path_factory, values, separator, decimal, quoting):
    rows = np.reshape([*values, 0.5, 0.25], (4, 2)).tolist()
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(
        [["a", "b"], *([repr(value).replace(".", decimal) for value in row] for row in rows)]
    )
    path = tmp_path_factory.mktemp("numbers") / "table.csv"
    path.write_text(text.getvalue(), newline="")
    assert read_table(path).to_numpy().tolist() == rows
