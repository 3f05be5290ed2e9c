"""Groups of predictors: GMT, GMX, a row per group and member, or a label per predictor."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from sglmg_cvx.files.names import Names, cleaned_text, word
from sglmg_cvx.files.rows import find_header, read_rows
from sglmg_cvx.files.source import Source
from sglmg_cvx.files.tables.identifiers import counts_rows
from sglmg_cvx.reports import listing

GROUP_WORDS = (
    *("group", "groupname", "groupid", "pathway", "pathwayname", "pathwayid", "geneset", "gsname"),
    *("set", "setname", "term", "module", "cluster"),
)
MEMBER_WORDS = (
    *(
        "feature",
        "featurename",
        "member",
        "predictor",
        "variable",
        "gene",
        "genesymbol",
        "genename",
        "symbol",
    ),
    *("entrez", "entrezgene", "geneid", "probe", "name", "column"),
)


def read_groups(
    source: Source, columns: list[str] | None = None, first_index: int | None = None
) -> dict[str, list[str]]:
    """Members by group name, in the file's order and spelled as in `columns`."""
    source.require("groups")
    names = Names(columns or [])
    pairs = list(_gene_sets(source, names) if source.suffix in (".gmt", ".gmx") else _table(source, names))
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


def _gene_sets(source: Source, names: Names) -> Iterator[tuple[str, str]]:
    """A name, a description and the members: along each line in GMT, down each column in GMX."""
    rows = list(read_rows(source, "\t;,", tabs_quote=False)[1])
    sets = [[_unquoted(cell) for cell in row.cells] for row in rows]
    if source.suffix == ".gmx":
        if len(rows) > 1 and rows[1].line > rows[0].line + 1:
            sets.insert(1, [])  # the row of descriptions was empty
        sets = [list(column) for column in zip_longest(*sets, fillvalue="") if any(column)]
    if empty := [cells[0] for cells in sets if not any(cells[2:])]:
        source.note(f"skipped, since they have no member: {listing(empty)}.")
    described = [cells for cells in sets if cells[1:] and cells[1] not in (cells[0], *cells[2:])]
    misplaced = [cells[1] for cells in described if not cells[1].isdecimal() and names.find(cells[1])]
    sets = [cells for cells in sets if any(cells[2:])]
    # A description may be a gene's name now and then, but not half as often as a first member is.
    if 2 * len(misplaced) > sum(bool(names.find(cells[2])) for cells in sets):
        raise source.error(
            f"the cell after each name must describe the set, but holds predictors: {listing(misplaced)}. "
            "Insert descriptions, which may be empty."
        )
    for name, count in Counter(cells[0] for cells in sets).items():
        if not name or count > 1:
            raise source.error(
                f"the set {name!r} is defined twice. Rename one." if name else "a set has no name."
            )
    return ((cells[0], member) for cells in sets for member in cells[2:] if member)


def _unquoted(cell: str) -> str:
    """These formats have no quoting, but a spreadsheet may put whole cells in quotation marks."""
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def _table(source: Source, names: Names) -> Iterator[tuple[str, str]]:
    words, _, stream = find_header(source, read_rows(source)[1], _is_header)
    rows = list(stream)
    columns = list(zip_longest(*(row.cells for row in rows), words, fillvalue=""))
    columns = [column[:-1] for column in columns]
    if words:
        # A table may name each gene in several ways.
        groups = columns[next(words.index(name) for name in GROUP_WORDS if name in words)]
        members = max((columns[words.index(name)] for name in MEMBER_WORDS if name in words), key=names.count)
    else:
        groups, members = _unheaded(source, [column for column in columns if any(column)], names)
    if "" in members:
        raise source.error("needs a group and a member.", rows[members.index("") - len(members)].line)
    pairs = list(zip(groups, members, strict=True))
    if loose := [member for group, member in pairs if group in ("", "NA")]:
        source.note(f"given no group, since their label is missing: {listing(loose)}.")
    return ((group, member) for group, member in pairs if group not in ("", "NA"))


def _is_header(words: list[str]) -> bool:
    return not set(words).isdisjoint(GROUP_WORDS) and not set(words).isdisjoint(MEMBER_WORDS)


def _unheaded(source: Source, columns: list[tuple[str, ...]], names: Names) -> tuple[Any, Any]:
    """The groups and the members, where no header that we know says which is which."""
    has_row_names = not columns[0][0]
    if has_row_names and counts_rows(columns[0][1:]) and not set(columns[0][1:]) <= set(names.columns):
        columns = columns[1:]  # R's and pandas' row numbers
    if len(columns) == 1:
        labels, p = columns[0], len(names.columns)
        if not p or len(labels) - p not in (0, 1) or set(labels[-p:]) <= set(names.columns):
            raise source.error(
                f"a single column needs a label for each of the {p} predictors; got {listing(labels, 3)}. "
                "Or write a row per group and member, under the header 'group,feature'."
            )
        source.note("its labels have no names, so they are read in the order of the predictors.")
        return labels[-p:], names.columns
    if len(columns) == 6 and columns[2][-1].startswith("http"):
        # Reactome: gene, identifier, address, pathway, evidence, species. Species share the pathways' names.
        columns = [columns[3 if len(set(columns[3])) >= len(set(columns[1])) else 1], columns[0]]
    if len(columns) > 2:
        raise source.error(
            "has more than two columns. Call two of them 'group' and 'feature' in a header, "
            "or name the file .gmt if it has one group a line."
        )
    groups, members = sorted(columns, key=lambda column: (names.count(column), not column[0]))
    if names.count(groups) > max(1, len(groups) / 2) and not any(map(str.isdecimal, groups + members)):
        raise source.error(
            "both of its columns list predictors. Write a row per group and member, "
            "under the header 'group,feature'."
        )
    # A header in other words: no predictor, in a group that never comes again.
    is_stranger = bool(names.columns) and not (names.find(members[0]) or members[0].isdecimal())
    start = int(has_row_names or (is_stranger and groups.count(groups[0]) == 1))
    source.note(
        f"read as groups and members, starting with {listing([*groups[start:][:1], *members[start:][:1]])}."
    )
    return groups[start:], members[start:]
