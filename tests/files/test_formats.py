"""Files as other programs save them. Those in `saved/` are made up, in the layouts of public files."""

import gzip
import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.io import mmwrite

import sglmg_cvx as sg
from sglmg_cvx.files.coefficients import coefficients_in
from sglmg_cvx.files.source import Source
from sglmg_cvx.files.tables.table import read_table

pytestmark = pytest.mark.filterwarnings("ignore::sglmg_cvx.ReadWarning")

SAVED = Path(__file__).parent / "saved"
DATA = pd.read_csv(SAVED / "data.csv")
GENES = list(DATA.columns[:6])
FOUR_EDGES = {"ATM TP53", "ATM CHEK2", "ATM BRCA1", "MDM2 TP53"}
THREE_PAIRS = [["TP53", "MDM2"], ["ATM", "CHEK2"], ["BRCA1", "EGFR"]]


def edges(graph):
    return {" ".join(sorted(edge)) for edge in graph.edges}


@pytest.mark.parametrize(
    ("name", "min_score", "expected"),
    [
        ("names_in_attribute.graphml", None, FOUR_EDGES),
        ("network.gml", None, FOUR_EDGES),
        ("biogrid.tab2.txt", None, FOUR_EDGES),
        ("biogrid.tab2.txt", 0.5, {"ATM TP53", "ATM BRCA1"}),
        ("wgcna_edges.txt", 0.1, FOUR_EDGES - {"ATM TP53"}),
    ],
)
@pytest.mark.parametrize("columns", [GENES, None])
def test_saved_graphs(name, min_score, expected, columns):
    assert edges(sg.read_graph(SAVED / name, columns, min_score=min_score)) == expected


def test_a_networkx_edge_list_by_position():
    expected = {"MDM2 TP53", "ATM TP53", "EGFR TP53", "ATM CHEK2", "ATM BRCA1"}
    assert edges(sg.read_graph(SAVED / "networkx.edgelist", GENES)) == expected


WRITERS = {
    "g.graphml": nx.write_graphml,
    "g.gml": nx.write_gml,
    "g.gexf": nx.write_gexf,
    "g.net": nx.write_pajek,
    "g.cyjs": lambda graph, name: Path(name).write_text(json.dumps(nx.cytoscape_data(graph))),
    "g.mtx": lambda graph, name: mmwrite(name, nx.to_scipy_sparse_array(graph)),
    "g.edgelist": nx.write_edgelist,
    "g.txt": lambda graph, name: nx.write_edgelist(graph, name, delimiter=","),
    "g.txt.gz": nx.write_weighted_edgelist,
    "g.csv": lambda graph, name: nx.to_pandas_adjacency(graph).to_csv(name),
    "g.xlsx": lambda graph, name: nx.to_pandas_edgelist(graph).to_excel(name),
    "g.parquet": lambda graph, name: nx.to_pandas_edgelist(graph).to_parquet(name),
}


@pytest.mark.parametrize("name", WRITERS)
def test_scores_mean_the_same_in_every_format(write, name):
    graph = nx.empty_graph(GENES)
    graph.add_weighted_edges_from([("TP53", "MDM2", -0.75), ("ATM", "EGFR", 0.25), ("ATM", "TP53", 0.0)])
    WRITERS[name](graph, name)
    assert edges(sg.read_graph(name, GENES)) == {"MDM2 TP53", "ATM EGFR"}
    assert edges(sg.read_graph(name, GENES, min_score=0.5)) == {"MDM2 TP53"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "yed.graphml",
            '<graphml xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="http://www.yworks.com/xml/graphml">'
            '<key id="g" for="node" yfiles.type="nodegraphics"/>'
            '<key id="w" for="edge" attr.name="weight" attr.type="double"><default>0.9</default></key><graph>'
            + "".join(
                f'<node id="n{k}"><data key="g"><y:ShapeNode><y:NodeLabel>{gene}</y:NodeLabel></y:ShapeNode>'
                "</data></node>"
                for k, gene in enumerate(GENES)
            )
            + '<edge source="n0" target="n1"/><edge source="n0" target="n2"><data key="w">0.1</data></edge>'
            "</graph></graphml>",
        ),
        (
            "igraph.gml",
            'Creator "igraph"\ngraph\n[ directed 0 node [ id 1 name "TP53" ] node [ id 2 name "MDM2" ]\n'
            "edge [ source 1 target 2 combinedscore 900 ] edge [ source 1 target 2 combinedscore 200 ] ]",
        ),
        (
            "desktop.cyjs",
            '{"elements": {"nodes": [{"data": {"id": "71", "shared_name": "TP53"}}, '
            '{"data": {"id": "72", "shared_name": "MDM2"}}], '
            '"edges": [{"data": {"source": "71", "target": "72", "stringdb_score": 0.9}}]}}',
        ),
        ("numpy.edgelist", "TP53 MDM2 {'weight': np.float64(0.8)}\nATM EGFR {'weight': np.float64(0.1)}\n"),
        ("wgcna.txt", "fromNode\ttoNode\tweight\tfromAltName\ttoAltName\n1_at\t2_at\t0.7\tTP53\tMDM2\n"),
    ],
)
def test_names_and_scores_are_found_where_each_program_puts_them(write, name, content):
    assert edges(sg.read_graph(write(name, content), GENES, min_score=0.5)) == {"MDM2 TP53"}


@pytest.mark.parametrize(
    "header", ["regulator,target_gene", "TF,Target", "left,right", "a,b,strength", "Gene A,Gene B"]
)
def test_a_header_never_becomes_an_edge(write, header):
    assert edges(sg.read_graph(write("g.csv", "SRC,ATM\nTP53,MDM2\n"))) == {"ATM SRC", "MDM2 TP53"}
    score = ",0.5" * (header.count(",") - 1)
    assert edges(sg.read_graph(write("g.csv", f"{header}\nTP53,MDM2{score}\n"))) == {"MDM2 TP53"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("open_quote.gmt", {"A": ["TP53", "MDM2"], "B": ["ATM", "CHEK2"], "C": ["EGFR", "BRCA1"]}),
        ("no_break_space.csv", {"DNA repair": GENES[:3], "growth": GENES[3:]}),
        ("empty_set.gmt", {"A": ["TP53", "MDM2"], "C": ["ATM", "CHEK2"]}),
        ("r_group_vector.csv", dict(zip("123", THREE_PAIRS, strict=True))),
        ("gene_to_pathway.txt", {f"Pathway {k + 1}": pair for k, pair in enumerate(THREE_PAIRS)}),
    ],
)
@pytest.mark.parametrize("columns", [GENES, None])
def test_saved_groups(name, expected, columns):
    assert sg.read_groups(SAVED / name, columns) == expected


def test_an_empty_set_gets_a_note():
    with pytest.warns(sg.ReadWarning, match="no member: 'B'"):
        sg.read_groups(SAVED / "empty_set.gmt")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.gmx", "1\t2\t3\nna\tna\tna\nTP53\tATM\tBRCA1\nMDM2\tCHEK2\tEGFR\n"),
        ("s.gmx", "1\t2\t3\n\t\t\nTP53\tATM\tBRCA1\nMDM2\tCHEK2\tEGFR\n"),
        ("s.txt", "1\n1\n2\n2\n3\n3\n"),
        ("s.csv", '"","x"\n"1",1\n"2",1\n"3",2\n"4",2\n"5",3\n"6",3\n'),
        (
            "s.csv",
            "gs_name,gene_symbol,entrez_gene\n"
            + "".join(f"{k // 2 + 1},{x},9{k}\n" for k, x in enumerate(GENES)),
        ),
    ],
)
def test_other_layouts_of_groups(write, name, content):
    assert sg.read_groups(write(name, content), GENES) == dict(zip("123", THREE_PAIRS, strict=True))


def test_distinct_names_stay_distinct_and_a_gene_may_be_called_na(write):
    columns = list(sg.read_table(write("t.csv", "NA,CD4+,HLA.A\n1.5,2,3\n2.5,1,3\n")))
    sets = write("s.csv", "group,feature\np53,NA\nP53,CD4-\nP53,HLA-A\nP53,HLA.A\n")
    assert sg.read_groups(sets, columns) == {"p53": ["NA"], "P53": ["CD4-", "HLA-A", "HLA.A"]}
    assert edges(sg.read_graph(write("g.csv", "from,to\nNA,CD4+\n"), columns)) == {"CD4+ NA"}


def test_a_gct_file():
    frame = sg.read_table(SAVED / "expression.gct")
    assert frame.to_dict("list") == DATA[GENES][:8].to_dict("list")
    assert list(frame.index) == [f"S{k}" for k in range(8)]


SERIES = """!Series_title\t"A study"
!Sample_title\t"one"\t"two"
!Sample_characteristics_ch1\t"state: ill"\t"state: well"
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"
"7157"\t0.5\t1.5
"NA"\t2\tnull
!series_matrix_table_end
"""


@pytest.mark.parametrize(
    ("name", "content", "annotated"),
    [
        ("GSE1_series_matrix.txt.gz", gzip.compress(SERIES.encode(), mtime=0), True),
        (
            "a.gct",
            "#1.3\n2\t2\t1\t1\nid\tsize\tGSM1\tGSM2\nstate\tna\till\twell\n7157\t9\t0.5\t1.5\nNA\t8\t2\t\n",
            True,
        ),
        ("a.csv", "gene;description;GSM1;GSM2\n7157;p53;0,5;1,5\nNA;none;2;NA\n", False),
    ],
)
def test_genes_in_rows(write, name, content, annotated):
    frame = sg.read_table(write(name, content), transpose=not annotated)
    assert (list(frame), list(frame.index.get_level_values(0))) == (["7157", "NA"], ["GSM1", "GSM2"])
    np.testing.assert_array_equal(frame, [[0.5, 2], [1.5, np.nan]])
    assert not annotated or list(frame.index.get_level_values("state")) == ["ill", "well"]


@pytest.mark.parametrize("method", ["to_excel", "to_parquet"])
def test_excel_and_parquet(write, method):
    frame = pd.DataFrame({"a": [0.1, np.nan, 1e-7], "stage": ["I", "II", None]}, index=["p", "q", "r"])
    getattr(frame, method)(name := "t.xlsx" if method == "to_excel" else "t.parquet")
    pd.testing.assert_frame_equal(sg.read_table(name), frame, check_dtype=False)


@pytest.mark.parametrize(
    ("reader", "name", "content", "cause"),
    [
        (sg.read_table, "a.gct", "#1.2\n3\t1\nNAME\tD\ts\na\tna\t1\nb\tna\t2\n", "promises 3 genes"),
        (
            sg.read_table,
            "a.gct",
            "#1.2\n2\t2\nNAME\tD\ts\tt\na\tna\t1\t2\nb\tna\t2\tx\n",
            "line 5: 'x' in row 'b'",
        ),
        (sg.read_table, "a.h5ad", "", ".h5ad files are not read"),
        (sg.read_table, "a.gml", "", "holds a graph, not a table"),
        (sg.read_table, "a.xlsx", "text", "cannot be read as .xlsx"),
        (sg.read_graph, "a.xgmml", "", ".xgmml files are not read"),
        (sg.read_graph, "a.net", "*Vertices 1\n1 a\n*Arcslist\n1 1 1\n", "only the sections"),
        (sg.read_graph, "a.json", "[]", "cannot be read as Cytoscape JSON"),
    ],
)
def test_a_file_that_is_not_read_is_named_as_such(write, reader, name, content, cause):
    with pytest.raises(sg.InputError, match=cause):
        reader(write(name, content))


@pytest.mark.parametrize(
    ("content", "n_fits"),
    [
        (",name,coefficient\n1,(Intercept),9\n2,a,1\n3,b,5\n4,c,0\n", 1),
        ("coefficient,name,\n9,(Intercept),1\n1,a,2\n5,b,3\n0,c,4\n", 1),
        (
            '"","Estimate","Std. Error","Pr(>|z|)"\n"(Intercept)",9,1,0\n"a",1,1,0\n"b",5,1,0\n"c",0,NA,NA\n',
            1,
        ),
        ("term,estimate,std.error,p.value\n(Intercept),9,1,0.1\na,1,2,0.3\nb,5,1,0.2\n", 1),
        (
            ",term,step,estimate,lambda,dev.ratio\n1,(Intercept),1,9,0.5,0.1\n2,(Intercept),2,8,0.1,0.3\n"
            "3,a,1,1,0.5,0.1\n4,b,1,5,0.5,0.1\n5,c,2,4,0.1,0.3\n",
            2,
        ),
        ("lambda,(Intercept),a,b,c\n0.5,9,1,5,0\n0.1,8,0,0,4\n", 2),
        ("term,s0,s1\n(Intercept),9,8\na,1,.\nb,5,.\nc,.,4\nlambda,0.5,0.1\n", 2),
    ],
)
def test_coefficients_as_r_and_broom_write_them(write, content, n_fits):
    found = coefficients_in(
        read_table(Source(Path(write("coef.csv", content)))), list("abc"), [[0], [1], [2]]
    )
    assert found.values.tolist() == [[1, 5, 0], [0, 0, 4]][:n_fits]
    assert found.intercepts.tolist() == [9, 8][:n_fits]
    assert n_fits == 1 or found.lams.tolist() == [0.5, 0.1]


def test_coefficients_of_genes_that_are_called_by_number(write):
    table = read_table(Source(Path(write("coef.csv", "name,coef\n(Intercept),9\n4193,2\n7157,1\n"))))
    assert coefficients_in(table, ["7157", "4193"], [[0], [1]]).values.tolist() == [[1, 2]]
