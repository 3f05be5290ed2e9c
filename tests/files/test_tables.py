import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sglmg_cvx as sg
from sglmg_cvx.files.coefficients import coefficients_in
from sglmg_cvx.files.source import Source
from sglmg_cvx.files.tables import table
from sglmg_cvx.files.tables.data import DataFile, read_vector
from sglmg_cvx.files.tables.row_names import Key
from sglmg_cvx.files.tables.table import read_table

CLEAN = "a,b,y\n1.5,-2,0\n0.25,4e3,1\n3,7,1\n"
R_ROWS = '"","a","b","y"\n"1",1.5,-2,0\n"2",0.25,4e3,1\n"3",3,7,1\n'
VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "  "),
    "padded": CLEAN.replace(",", " , "),
    "write.csv": R_ROWS,
    "write.csv2": R_ROWS.replace(",", ";").replace(".", ","),
    "write.table": R_ROWS.replace('"",', "").replace(",", " "),
    "pandas": ",a,b,y\n0,1.5,-2,0\n1,0.25,4e3,1\n2,3,7,1\n",
    "named rows": "who,a,b,y\nann,1.5,-2,0\nbob,0.25,4e3,1\ncy,3,7,1\n",
    "numeric identifier": "a,Patient_ID,b,y\n1.5,17,-2,0\n0.25,4,4e3,1\n3,99,7,1\n",
    "byte order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Study 4, final\n\n" + CLEAN,
    "title with no gap": "Study, final\n" + CLEAN,
    "comment": "# exported today\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n"),
    "empty column": CLEAN.replace("\n", ",\n"),
    "excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "logical": CLEAN.replace(",0\n", ",FALSE\n").replace(",1\n", ",TRUE\n"),
    "letter case": CLEAN.replace("y", "Y"),
}


def read(name, response="y"):
    data = DataFile(Source(Path(name)))
    y = data.variable(response, "--response")
    X = data.predictors()
    data.refuse_copies(X, y.to_numpy(), has_labels=False)
    return X.to_dict("list"), y.tolist()


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_table_as_people_save_it(write, variant):
    expected = {"a": [1.5, 0.25, 3], "b": [-2, 4000, 7]}, [0, 1, 1]
    assert read(write("data.csv", VARIANTS[variant])) == expected
    assert read(write("data.csv.gz", gzip.compress(VARIANTS[variant].encode()))) == expected


def serial(name, numbers):
    return f"a,{name},y\n" + "".join(f"0.5,{number},1\n" for number in numbers)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("a,b,y\n", "no rows"),
        (CLEAN.replace("-2", "1_0"), "line 2: '1_0' in column 'b' is not a number"),
        (CLEAN.replace("4e3,", ""), "line 3: has 2 cells"),
        (CLEAN.replace("a,b", "a,a"), "repeated: 'a'"),
        (CLEAN + "Total,9,2\n", "is a summary"),
        ("a;b;y\n1,500;2;0\n2,250;3;1\n", "decimal mark or a thousands separator"),
        ("a;b;y\n1,5;2;0\n2.25;3;1\n", "'2.25' in column 'a' is not a number"),
        ("a,sex,y\n1,m,0\n2,f,1\n5,f,1\n", "'sex' is a copy of the response"),
        ("a,sex,y\n1,m,0\n2,M,1\n5,m,1\n", "differ only in case"),
        ("a,who,y\n1,ann,0\n2,bob,1\n5,cy,1\n", "looks like an identifier"),
        ("a,Remarks,y\n1,checked,0\n2,checked,1\n5,late,1\n7,late,0\n", "seems to hold remarks"),
        ("a,b,y\n1,low,0\n2,low,1\n5,7,1\n", "mixes numbers with the text 'low'"),
        (serial("b", range(3, 9)), "like a row number"),
        (serial("b", [3, 1, 2, 9, 8, 7, 4, 5, 6, 10]), "like an identifier"),
        (serial("CaseNo", range(100, 0, -7)), "like an identifier"),
        (serial("subject", [1, 1, 2, 2, 3, 3, 4, 4, 5, 5]), "number the subjects"),
        (serial("b", [f"{k}.0" for k in range(3, 9)]), "like a row number"),
        ("SEQN,a,b,y\n" + "".join(f"{k * 37 % 101},0.5,1.5,0.1\n" for k in range(12)), "like an identifier"),
        ("a,b,y\n1,5,5\n2,0.5,0.5\n2,7,7\n", "'b' is a copy of the response"),
        (CLEAN.encode("utf-16"), "--encoding"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(write, content, cause):
    with pytest.raises(sg.InputError, match=cause):
        read(write("data.csv", content))


def test_the_size_limit(write, monkeypatch):
    monkeypatch.setattr(table, "MAX_CELLS", 10)
    with pytest.raises(sg.InputError, match="more than 10 cells"):
        read(write("data.csv", CLEAN))


@pytest.mark.parametrize(
    "content",
    [
        "y\n5\n6,5\n7\n",
        "5\n6.5\n7\n",
        "Source: lab\ny\n5\n6.5\n7\n",
        "id,y\ncy,7\nann,5\nbob,6.5\n",
        '"","x"\n"1",5\n"2",6.5\n"3",7\n',
    ],
)
def test_a_response_file_follows_the_rows_of_the_data(write, content):
    assert read(write("data.csv", VARIANTS["named rows"]), write("y.csv", content))[1] == [5, 6.5, 7]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("y\n5\n\n7\n", "needs 3 values; got 2. Empty lines"),
        ("id,y\ncy,7\nann,5\ndan,6\n", "lacks 'bob'"),
        ("u,v\n1,2\n4,3\n2,2\n", "y.csv:COLUMN"),
        ("y\n0\n1\n1\n", "'y' is a copy of the response"),
    ],
)
def test_a_response_file_that_does_not_fit(write, content, cause):
    with pytest.raises(sg.InputError, match=cause):
        read(write("data.csv", VARIANTS["named rows"]), write("y.csv", content))


def test_numbered_groups_get_their_weights_by_name(write):
    source = Source(Path(write("d.csv", "group,weight\n2,0.5\n10,3\n1,7\n")))
    weights, _ = read_vector(
        source, "--group-weights", shape=(3,), wanted=[Key(0, "group", ["1", "2", "10"])]
    )
    assert weights.tolist() == [7, 0.5, 3]


def test_the_response_is_no_predictor_when_named_through_the_file(write):
    assert list(read(write("data.csv", CLEAN), "data.csv:y")[0]) == ["a", "b"]


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=3, max_size=3),
    st.sampled_from([(",", "."), ("\t", "."), (";", ","), ("\t", ",")]),
)
def test_every_float_comes_back_exactly(tmp_path_factory, values, style):
    path = tmp_path_factory.getbasetemp() / "floats.csv"
    frame = pd.DataFrame({"a": [0.5, 0.5, 0.5], "b": values}, index=["r", "s", "t"])
    frame.to_csv(path, sep=style[0], decimal=style[1])
    assert sg.read_table(path).to_dict() == frame.to_dict()


def test_read_table_keeps_text_and_gaps_and_says_what_it_skips(write):
    with pytest.warns(sg.ReadWarning, match="skipped the title"):
        frame = sg.read_table(write("t.csv", "Title\nsample,a,kind\ns1,1,x\ns2,,y\n"))
    assert frame.index.tolist() == ["s1", "s2"]
    assert frame["kind"].tolist() == ["x", "y"]
    np.testing.assert_array_equal(frame["a"], [1, np.nan])


@pytest.mark.parametrize(
    ("content", "values", "latent"),
    [
        ('"","s0"\n"(Intercept)",9\n"a",1\n"b",2\n"b",3\n"c",4\n', [1, 2, 3, 4], True),
        ('"";"s0"\n"(Intercept)";9\n"a";1\n"b";2,5\n"b.1";3\n"c";4\n', [1, 2.5, 3, 4], True),
        ('"","x"\n"1",9\n"2",1\n"3",2\n"4",3\n"5",4\n', [1, 2, 3, 4], True),
        ("name,coef\nc,4\nb,3\na,1\nb,2\nintercept,9\n", [1, 5, 4], False),
        ("c,b,a,(Intercept)\n4,5,1,9\n", [1, 5, 4], False),
        ("9\n1\n5\n4\n", [1, 5, 4], False),
    ],
)
def test_coefficient_exports(write, content, values, latent):
    found = coefficients_in(
        read_table(Source(Path(write("coef.csv", content)))), list("abc"), [[0, 1], [1, 2]]
    )
    assert (found.values.tolist(), found.intercepts.tolist(), found.latent) == ([values], [9], latent)


@pytest.mark.parametrize(
    ("content", "cause"), [("name,coef\na,1\nz,2\n", "got 'z'"), ("1\n5\n", "needs 3 rows")]
)
def test_coefficients_of_other_predictors_are_refused(write, content, cause):
    with pytest.raises(sg.InputError, match=cause):
        coefficients_in(read_table(Source(Path(write("coef.csv", content)))), list("abc"), [[0, 1], [1, 2]])


def test_duplicated_columns_that_r_numbered_are_not_the_predictors_of_those_names(write):
    source = Source(Path(write("coef.csv", ",s0\n(Intercept),9\nV1,1\nV2,2\nV3,3\nV4,4\n")))
    found = coefficients_in(read_table(source), ["V1", "V2", "V3"], [[0, 1], [1, 2]])
    assert (found.values.tolist(), found.latent) == ([[1, 2, 3, 4]], True)


@pytest.mark.filterwarnings("ignore:.*not as a header")
def test_read_table_keeps_a_first_row_with_gaps_and_marks_missing_text(write):
    frame = sg.read_table(write("t.csv", "s1,,,,1\ns2,1,2,3,4\ns3,1.5,2,3,4\n"))
    assert frame.index.tolist() == ["s1", "s2", "s3"]
    labels = sg.read_table(write("t.csv", "a,k\n1,x\n2,NA\n2,\n4,None\n"))["k"]
    assert labels.isna().tolist() == [False, True, True, False]
    with pytest.warns(sg.ReadWarning, match="like a row number"):
        sg.read_table(write("t.csv", serial("b", range(3, 9))))
