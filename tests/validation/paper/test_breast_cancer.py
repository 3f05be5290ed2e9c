import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import f_classif

from sglmg_cvx import InputError
from validation.paper import breast_cancer, protocol
from validation.paper.expression import read_expression

pytestmark = pytest.mark.usefixtures("small_protocol")
SUBJECTS = [f"M{100 + k}" for k in range(133)]


def test_a_split_has_112_training_rows_and_5_and_16_test_rows(expression):
    _, y = expression
    train, test = breast_cancer.split(y, np.random.default_rng(0))
    assert sorted([*train, *test]) == list(range(133))
    assert (len(train), y[test].sum(), len(test)) == (112, 5, 21)


def test_the_screen_agrees_with_an_analysis_of_variance_and_skips_a_constant(expression):
    X, y = expression
    expected = np.argsort(f_classif(X, y)[1])[:8]
    assert (breast_cancer.screen(np.column_stack([np.full(133, 0.1), X]), y) == expected + 1).all()


def test_the_test_rows_change_nothing_but_the_test_error(expression):
    X, y = expression
    _, test = breast_cancer.split(y, np.random.default_rng([protocol.SEED, 7]))
    other = X.copy()
    other[test] = 8 + 5 * np.random.default_rng(1).standard_normal((21, 1))
    before, after = (pd.DataFrame(breast_cancer.run(table, y, 7)).set_index("method") for table in (X, other))
    pd.testing.assert_frame_equal(before.drop(columns="MSE"), after.drop(columns="MSE"), check_exact=True)
    null = before["MSE"][protocol.NULL]
    assert null == pytest.approx((5 * (83 / 112) ** 2 + 16 * (29 / 112) ** 2) / 21)
    assert (before["MSE"].drop(protocol.NULL) < null).all()
    assert (after["MSE"].drop(protocol.NULL) > null).all()


@pytest.fixture
def table(expression, tmp_path):
    X, y = expression
    pd.DataFrame({"sample": SUBJECTS, "pCR": y.astype(int)}).to_csv(tmp_path / "y.csv", index=False)
    return pd.DataFrame(X, index=SUBJECTS, columns=[f"{200000 + k}_at" for k in range(40)])


@pytest.mark.parametrize(
    "save",
    [
        lambda table, folder: table.to_csv(folder / "X.csv.gz", index=False),
        lambda table, folder: table[::-1].to_csv(folder / "x.CSV", sep=";", decimal=","),
        lambda table, folder: (folder / "X.txt").write_text(
            "MDA133 expression values\n\n" + table[::-1].T.to_csv(sep="\t", index_label="probe set")
        ),
    ],
    ids=["by position", "named rows", "probes in rows, below a title"],
)
@pytest.mark.filterwarnings("ignore:.*skipped the title")
def test_each_layout_gives_the_same_data(expression, table, tmp_path, save):
    save(table, tmp_path)
    for found, expected in zip(read_expression(tmp_path), expression, strict=True):
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table[1:], "each of the 133 subjects"),
        (lambda table: table.rename(index={"M105": "M999"}).T, "does not name M105"),
        (lambda table: table.iloc[:, :5], "at least 8 probes"),
        (lambda table: table.mask(table == table.iloc[2, 3]), "probe 200003_at is nan"),
        (lambda table: table.assign(grade="high"), "probe grade is high"),
    ],
)
def test_a_table_that_does_not_fit_the_labels_is_refused(table, tmp_path, change, message):
    change(table).to_csv(tmp_path / "X.csv")
    with pytest.raises(InputError, match=message):
        read_expression(tmp_path)


@pytest.mark.parametrize(("labels", "message"), [([1, 2], "1 for pCR"), ([0, 0], "at least 8 subjects 1")])
def test_bad_labels_are_refused(table, tmp_path, labels, message):
    table.to_csv(tmp_path / "X.csv")
    pd.DataFrame({"pCR": np.resize(labels, 133)}).to_csv(tmp_path / "y.csv", index=False)
    with pytest.raises(InputError, match=message):
        read_expression(tmp_path)


def test_a_folder_without_the_data_says_where_they_are_published(tmp_path):
    with pytest.raises(InputError, match="mdanderson"):
        read_expression(tmp_path / "absent")
