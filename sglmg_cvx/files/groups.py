"""Groups of predictors: GMT, GMX, a row per group and member, or a label per predictor."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from sglmg_cvx.files.names import Names, cleaned_text, find_column, word
from sglmg_cvx.files.numbers import counts_rows
from sglmg_cvx.files.rows import below_title, read_rows
from sglmg_cvx.files.source import Source
from sglmg_cvx.reports import listing

GROUP_WORDS = (
    *("group", "groupname", "groupid", "pathway", "pathwayname", "pathwayid", "geneset", "gsname"),
    *("set", "setname", "term", "module", "cluster"),
)
MEMBER_WORDS = (
    *("feature", "featurename", "member", "predictor", "variable", "gene", "genesymbol", "genename"),
    *("symbol", "entrez", "entrezgene", "geneid", "probe", "name", "column"),
)
REMEDY = "Write a row per group and member, under the header 'group,feature'."


def read_groups(
    source: Source, columns: list[str] | None = None, first_index: int | None = None
) -> dict[str, list[str]]:
    """Members by group name, in the file's order and spelled as in `columns`."""
    source.require("groups")
    names = Names(columns or [])
    pairs = _gene_sets(source, names) if source.suffix in (".gmt", ".gmx") else _table(source, names)
    if not pairs:
        raise source.error("holds no group.")
    spelling = names.translate(source, (member for _, member in pairs), first_index) if columns else {}
    groups: dict[str, dict[str, None]] = {}
    for group, member in pairs:
        groups.setdefault(cleaned_text(group), {})[spelling.get(member, member)] = None
    cases = Counter(map(word, groups))
    if alike := [name for name in groups if cases[word(name)] > 1]:
        source.note(f"read as different groups, although only case or punctuation differs: {listing(alike)}.")
    return {name: list(members) for name, members in groups.items()}


def _gene_sets(source: Source, names: Names) -> list[tuple[str, str]]:
    """A name, a description and the members: along each line in GMT, down each column in GMX."""
    rows = list(read_rows(source, "\t;,", quotes=False)[1])
    sets = [[_unquoted(cell) for cell in row.cells] for row in rows]
    if source.suffix == ".gmx":
        if len(rows) > 1 and rows[1].line > rows[0].line + 1:
            sets.insert(1, [])  # the row of descriptions was empty
        sets = [list(column) for column in zip_longest(*sets, fillvalue="") if any(column)]
    if empty := [cells[0] for cells in sets if not any(cells[2:])]:
        source.note(f"skipped, since they have no member: {listing(empty)}.")
    descriptions = [cells[1] for cells in sets if cells[1:] and cells.count(cells[1]) == 1]
    misplaced = [text for text in descriptions if not text.isdecimal() and names.find(text)]
    sets = [cells for cells in sets if any(cells[2:])]
    # A description may be a gene's name now and then, but not half as often as a first member is.
    if 2 * len(misplaced) > sum(bool(names.find(cells[2])) for cells in sets):
        raise source.error(
            f"the cell after each name must describe the set, but holds predictors: {listing(misplaced)}. "
            "Insert descriptions, which may be empty."
        )
    if unclear := [name for name, n in Counter(cells[0] for cells in sets).items() if n > 1 or not name]:
        raise source.error(f"a set has no name or is defined twice: {listing(unclear)}. Rename it.")
    return [(cells[0], member) for cells in sets for member in cells[2:] if member]


def _unquoted(cell: str) -> str:
    """These formats have no quoting, but a spreadsheet may put whole cells in quotation marks."""
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def _table(source: Source, names: Names) -> list[tuple[str, str]]:
    head, rest = below_title(source, read_rows(source)[1], _is_header)
    rows, header = [*head, *rest], head[0].cells
    columns = list(zip_longest(*(row.cells for row in rows), fillvalue=""))
    if _is_header(header):
        # A table may name each gene in several ways.
        ways = [columns[k][1:] for name in MEMBER_WORDS if (k := find_column(header, [name])) is not None]
        groups: Sequence[str] = columns[find_column(header, GROUP_WORDS) or 0][1:]
        members: Sequence[str] = max(ways, key=names.count)
    else:
        groups, members = _unheaded(source, [column for column in columns if any(column)], names)
    if "" in members:
        raise source.error("needs a group and a member.", rows[members.index("") - len(members)].line)
    pairs = list(zip(groups, members, strict=True))
    if loose := [member for group, member in pairs if group in ("", "NA")]:
        source.note(f"given no group, since their label is missing: {listing(loose)}.")
    return [(group, member) for group, member in pairs if group not in ("", "NA")]


def _is_header(cells: list[str]) -> bool:
    return None not in (find_column(cells, GROUP_WORDS), find_column(cells, MEMBER_WORDS))


def _unheaded(source: Source, columns: list[tuple[str, ...]], names: Names) -> list[Sequence[str]]:
    """The groups and the members, where no header that we know says which is which."""
    has_row_names, predictors = not columns[0][0], set(names.columns)
    is_numbered = columns[0][-1].isdecimal() and counts_rows(columns[0][1:])
    if has_row_names and is_numbered and not set(columns[0][1:]) <= predictors:
        columns = columns[1:]  # R's and pandas' row numbers
    if len(columns) == 1:
        labels, p = columns[0], len(names.columns)
        if not p or len(labels) - p not in (0, 1) or set(labels[-p:]) <= predictors:
            raise source.error(f"a single column needs a label for each of the {p} predictors. {REMEDY}")
        source.note("its labels have no names, so they are read in the order of the predictors.")
        return [labels[-p:], names.columns]
    if len(columns) == 6 and columns[2][-1].startswith("http"):
        # Reactome: gene, identifier, address, pathway, evidence, species. Species share the pathways' names.
        columns = [columns[3 if len(set(columns[3])) >= len(set(columns[1])) else 1], columns[0]]
    if len(columns) != 2:
        raise source.error(f"has more than two columns. {REMEDY} For a group a line, name the file .gmt.")
    groups, members = sorted(columns, key=lambda column: (names.count(column), not column[0]))
    if names.count(groups) > max(1, len(groups) / 2) and not any(map(str.isdecimal, groups + members)):
        raise source.error(f"both of its columns list predictors. {REMEDY}")
    # A header in other words: no predictor, in a group that never comes again.
    is_stranger = bool(predictors) and not (names.find(members[0]) or members[0].isdecimal())
    start = int(has_row_names or (is_stranger and groups.count(groups[0]) == 1))
    source.note(f"read as groups and members, such as {groups[-1]!r} and {members[-1]!r}.")
    return [groups[start:], members[start:]]
