import gzip

import pytest

import sglmg_cvx as sg

pytestmark = pytest.mark.filterwarnings("ignore::sglmg_cvx.ReadWarning")

COLUMNS = ["TP53", "MDM2", "HLA-A", "CDK4"]
EDGES = "TP53,MDM2\nMDM2,HLA-A\n"
MATRIX = '"","TP53","MDM2","HLA.A","CDK4"\n"TP53",1,1,0,0\n"MDM2",1,1,1,0\n"HLA-A",0,1,1,0\n"CDK4",0,0,0,1\n'
STRING = "protein1 protein2 fusion combined_score\nTP53 MDM2 0 999\nMDM2 HLA-A 0 700\nTP53 CDK4 0 699\n"
GRAPHML = """<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="k" for="node" attr.name="name" attr.type="string"/><graph edgedefault="directed">
<node id="n0"><data key="k">TP53</data></node><node id="n1"><data key="k">MDM2</data></node>
<node id="n2"><data key="k">HLA-A</data></node><edge source="n0" target="n1"/><edge source="n2" target="n1"/>
</graph></graphml>"""


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("g.csv", EDGES, {}),
        ("g.csv", "\ufeffMy network\r\n\r\nSource;Target\r\n" + EDGES.replace(",", ";").lower(), {}),
        ("g.csv", "from,to,weight\nTP53,MDM2,-0.5\nHLA-A,MDM2,2\nTP53,CDK4,0\nCDK4,OTHER,1\n", {}),
        ("g.csv", '"","V1","V2"\n"1","TP53","MDM2"\n"2","MDM2","HLA-A"\n', {}),
        ("g.csv", "Network\nnode1,node2\n" + EDGES, {}),
        ("g.txt", '"V1" "V2"\n"1" "TP53" "MDM2"\n"2" "MDM2" "HLA-A"\n', {}),
        ("g.txt", "0 1\n1 2\n", {}),
        ("g.txt", "1 2\n2 3\n", {"first_index": 1}),
        ("g.csv", MATRIX, {}),
        ("g.csv", "0,0.3,0,0\n0,0,-1,0\n0,0,0,0\n0,0,0,0\n", {}),
        ("g.txt.gz", gzip.compress(STRING.encode(), mtime=0), {"min_score": 700}),
        ("g.tsv", STRING, {"min_score": 0.7}),
        (
            "g.tsv",
            "#node1\tnode2\tcombined_score\nTP53\tMDM2\t0,9\nMDM2\tHLA-A\t0,7\nTP53\tCDK4\t0,4\n",
            {"min_score": 700},
        ),
        ("g.sif", "MDM2 pp TP53 HLA-A\nCDK4\n", {}),
        ("g.SIF", "MDM2\tbinds to\tTP53\r\n\r\nHLA-A\tpd\tMDM2\r\n", {}),
        ("g.graphml", GRAPHML, {}),
    ],
)
def test_each_kind_of_graph_file(write, name, content, options):
    graph = sg.read_graph(write(name, content), COLUMNS, **options)
    assert sorted(map(sorted, graph.edges)) == [["HLA-A", "MDM2"], ["MDM2", "TP53"]]


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("g.txt", "1 2\n2 3\n", {}, "count from 0 or from 1"),
        ("g.csv", "A,B\nB,C\n", {}, "no edge joins two predictors"),
        ("g.csv", EDGES + "CDK4,\n", {}, "line 3: needs a value in column 2"),
        ("g.csv", EDGES, {"min_score": 0.5}, "needs a score"),
        ("g.csv", MATRIX.replace('"CDK4",0,0,0,1\n', ""), {}, "adjacency matrix must be square"),
        ("g.csv", MATRIX.replace("\n", ",checked\n"), {}, "neither an adjacency matrix"),
        ("g.csv", ",TP53,MDM2,CDK4\nTP53,,1,\nMDM2,,,1\nCDK4,,,\n", {}, "a number in every cell"),
        ("g.txt", "TP53 MDM2 CDK4\nMDM2 HLA-A\n", {}, "'CDK4' beyond its first two columns"),
        ("g.csv", "from,to,score\nTP53,MDM2,0.9\n", {"min_score": 700}, "no edge has a score"),
        ("g.sif", "TP53\tMDM2\n", {}, "an interaction and a partner"),
        ("g.graphml", GRAPHML[:-5], {}, "cannot be read as GraphML"),
        ("g.gmt", "set\tna\tTP53\n", {}, "holds groups"),
        ("g.rds", "", {}, ".rds files are not read. Save it as CSV"),
        ("g.csv.gz", EDGES, {}, "cannot be read"),
        ("g.csv", EDGES, {"encoding": "latin-99"}, "unknown encoding: latin-99"),
    ],
)
def test_a_doubtful_graph_is_refused_with_the_cause(write, name, content, options, cause):
    with pytest.raises(sg.InputError, match=cause):
        sg.read_graph(write(name, content), COLUMNS, **options)


def test_without_columns_the_whole_graph_is_read(write):
    graph = sg.read_graph(write("g.csv", MATRIX))
    assert (len(graph), len(graph.edges)) == (4, 2)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.gmt", "p53\thttp://a\tTP53\tMDM2\nrest\t\tMDM2\tOTHER\t\n"),
        ("s.csv", "group,feature\np53,TP53\np53,MDM2\nrest,MDM2\nrest,OTHER\n"),
        ("s.csv", "Sets\n\nGene;Pathway\ntp53;p53\nmdm2;p53\nmdm2;rest\nOTHER;rest\n"),
        ("s.csv", "set_name,gene_name\np53,TP53\np53,MDM2\nrest,MDM2\nrest,OTHER\n"),
        ("s.tsv", "TP53\tp53\nMDM2\tp53\nMDM2\trest\nOTHER\trest\n"),
    ],
)
def test_each_kind_of_groups_file(write, name, content):
    assert sg.read_groups(write(name, content), COLUMNS) == {
        "p53": ["TP53", "MDM2"],
        "rest": ["MDM2", "OTHER"],
    }


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("s.gmt", "a\tna\tTP53\na\tna\tMDM2\n", "defined twice"),
        ("s.csv", "a,TP53,MDM2\nb,CDK4,TP53\n", "more than two"),
        ("s.gmt", "a\tTP53\tMDM2\nb\tCDK4\tTP53\n", "must describe the set"),
        ("s.csv", "a,b\nTP53,CDK4\nMDM2,HLA-A\n", "both of its columns"),
    ],
)
def test_doubtful_groups_are_refused(write, name, content, cause):
    with pytest.raises(sg.InputError, match=cause):
        sg.read_groups(write(name, content), COLUMNS)


@pytest.mark.parametrize(
    ("stem", "content", "edges"),
    [
        ("gene", "gene3,gene4\ngene1,gene2\n", ["12", "34"]),
        ("gene", "gene1,gene2\ngene3,gene4\ngene2,gene1\n", ["12", "34"]),
        ("gene", "gene1,gene2,score\ngene3,gene4,1\n", ["34"]),
        ("x", "x1,x2\nx3,x4\n", ["12", "34"]),
        ("V", "V1,V2\n1,4\n", ["14"]),
        ("X", "X1,X2\n1,4\n", ["14"]),
    ],
)
def test_predictors_named_like_a_header(write, stem, content, edges):
    graph = sg.read_graph(write("g.csv", content), [f"{stem}{k}" for k in range(1, 5)])
    assert sorted("".join(sorted(node[-1] for node in edge)) for edge in graph.edges) == edges


@pytest.mark.parametrize("stem", ["gene", "V"])
def test_a_first_line_that_could_be_an_edge_is_refused(write, stem):
    with pytest.raises(sg.InputError, match="a header or an edge"):
        sg.read_graph(write("g.csv", f"{stem}1,{stem}2\n{stem}2,{stem}3\n"))


@pytest.mark.parametrize("prefix", ["", "X"])
def test_gene_numbers_match_wherever_they_come_and_as_r_spells_them(write, prefix):
    content = "from,to\n" + "".join(f"{k},{k + 1}\n" for k in range(5000, 7158))
    columns = [f"{prefix}7157", f"{prefix}7158"]
    assert sg.read_graph(write("g.csv", content), columns).has_edge(*columns)


@pytest.mark.parametrize("date", ["2-Sep", "X2.Sep", "Sep-02", "02. Sep", "2021-09-02 00:00:00"])
def test_a_gene_that_became_a_date_is_refused(write, date):
    for column, node in ((date, "SEPT2"), ("Septin2", date)):
        with pytest.raises(sg.InputError, match="turned into a date"):
            sg.read_graph(write("g.csv", f"{EDGES}TP53,{node}\n"), [*COLUMNS, column])
    assert sg.read_graph(write("g.csv", f"{EDGES}TP53,{date}\n"), [*COLUMNS, date]).has_edge("TP53", date)
