from pathlib import Path

import pytest

import sglmg_cvx as sg
from sglmg_cvx.files.source import Source
from sglmg_cvx.files.tables.data import DataFile


def response(write, data, file, where="y.csv", ignore=()):
    """Each space starts a line."""
    table = DataFile(Source(Path(write("X.csv", data.replace(" ", "\n")))), ignore)
    write("y.csv", file.replace(" ", "\n"))
    y = table.variable(where, "--response")
    table.predictors()
    return y.tolist()


@pytest.mark.parametrize(
    ("data", "file", "options"),
    [
        (",id,a 1,p,.5 2,q,.1 3,r,.2", ",id,y 1,r,7 2,p,5 3,q,6", {}),
        (",a p,.5 q,.1 r,.2", ",line,y 1,R,7 2,P,5 3,Q,6", {}),
        ("id,a 001,.5 002,.1 003,.2", "id,y 3,7 1,5 2,6", {}),
        ("id,a 17,.5 4,.1 99,.2", "id,y 99.0,7 17.0,5 4.0,6", {}),
        ("site_id,id,a 1,p,.5 1,q,.1 1,r,.2", "site_id,id,y 1,r,7 1,p,5 1,q,6", {}),
        ("a,mouse .5,17 .1,4 .2,99", "animal,y 99,7 17,5 4,6", {"ignore": ["mouse"]}),
        ("a,line .5,p .1,q .2,r", "z,line,y .1,r,7 .1,p,5 .1,q,6", {"ignore": ["line"], "where": "y.csv:y"}),
        (",a 1,.5 2,.1 3,.2", ",y 3,7 1,5 2,6", {}),
        (",a 1,.5 2,.1 3,.2", ",y,rank 1,5,3 2,6,1 3,7,2", {"where": "y.csv:y"}),
        (",id,a 1,3,.5 2,1,.1 3,2,.2", ",x 1,5 2,6 3,7", {}),
        (",a 8,.5 2,.1 5,.2", ",x 1,5 2,6 3,7", {}),
        ("id,a p,.5 p,.1 q,.2", "id,y p,5 p,6 q,7", {}),
    ],
)
def test_rows_are_paired_by_the_column_that_names_them(write, data, file, options):
    assert response(write, data, file, **options) == [5, 6, 7]


@pytest.mark.parametrize(
    ("data", "file", "cause"),
    [
        ("id,a 11,.5 12,.1 13,.2", "id,y 14,7 12,5 13,6", "lacks '11'"),
        (",id,a 1,2,.5 2,3,.1 3,4,.2", "id,y 3,7 1,5 2,6", "lacks '4'"),
        ("id,a p,.5 p,.1 q,.2", "id,y q,5 p,6 p,7", "they repeat"),
        (",id,a u,p,.5 v,q,.1 w,r,.2", ",id,y u,r,7 v,p,5 w,q,6", "in different ways"),
        (",a 3,.5 1,.1 2,.2", ",x 1,5 2,6 3,7", "by number or by position"),
        ("a,mouse .5,17 .1,4 .2,99", "mouse,y 99,7 17,5 4,6", "--ignore 'mouse'"),
        (",p,q,r a,.5,.1,.2 b,.1,.2,.3", "y 5 6 7", "--transpose"),
    ],
)
def test_rows_that_cannot_be_paired_are_refused(write, data, file, cause):
    with pytest.raises(sg.InputError, match=cause):
        response(write, data, file)
