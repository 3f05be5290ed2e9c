"""Groups of predictors, from a GMT file or a table with one row per group and member."""

from __future__ import annotations

from collections.abc import Iterator

from sglmg_cvx.files.names import Names
from sglmg_cvx.files.pairs import cell, find_header
from sglmg_cvx.files.records import read_records
from sglmg_cvx.files.source import Source
from sglmg_cvx.inputs.arguments import listing

GROUP_WORDS = ("group", "groupname", "groupid", "pathway", "geneset", "gsname", "set", "term", "module")
MEMBER_WORDS = (
    *("feature", "featurename", "member", "predictor", "variable", "gene", "genesymbol", "symbol"),
    *("entrez", "geneid", "probe", "name", "column"),
)


def read_groups(
    source: Source, columns: list[str] | None = None, first_index: int | None = None
) -> dict[str, list[str]]:
    """Members by group name, in the file's order and spelled as in `columns`."""
    names = Names(columns or [])
    pairs = list(_gmt(source, names) if source.kind == ".gmt" else _long_table(source, names))
    if not pairs:
        raise source.error("holds no group.")
    spelling = names.translate(source, (member for _, member in pairs), first_index) if columns else {}
    groups: dict[str, dict[str, None]] = {}
    group_names: dict[str, str] = {}
    for group, member in pairs:
        name = group_names.setdefault(group.casefold(), group)
        if name != group:
            source.note(f"the groups {name!r} and {group!r} are read as one.")
        groups.setdefault(name, {})[spelling.get(member, member)] = None
    return {name: list(members) for name, members in groups.items()}


def _gmt(source: Source, names: Names) -> Iterator[tuple[str, str]]:
    """Each line holds a name, a description and the members."""
    seen: set[str] = set()
    undescribed, known_first_members = [], 0
    for line, cells in read_records(source, "\t;,")[1]:
        members = [member for member in cells[2:] if member]
        if not members and not seen:
            source.note(f"line {line} has no member, and is skipped.")
            continue
        if not members or not cells[0]:
            raise source.error("needs a name, a description and members, separated by tabs.", line)
        if cells[0] in seen:
            raise source.error(f"the set {cells[0]!r} is defined twice. Rename or remove one.", line)
        seen.add(cells[0])
        known_first_members += bool(names.find(members[0]))
        if cells[1] not in (cells[0], *members) and not cells[1].isdecimal() and names.find(cells[1]):
            undescribed.append(cells[1])
        yield from ((cells[0], member) for member in members)
    # A description may be a gene's name now and then, but not half as often as a first member is.
    if 2 * len(undescribed) > known_first_members:
        raise source.error(
            f"its second column must describe the set, but holds predictors: {listing(undescribed)}. "
            "Insert a column of descriptions, which may be empty."
        )


def _named_columns(words: list[str]) -> tuple[int, int] | None:
    group = next((words.index(name) for name in GROUP_WORDS if name in words), None)
    member = next((words.index(name) for name in MEMBER_WORDS if name in words), None)
    return None if group is None or member is None else (group, member)


def _long_table(source: Source, names: Names) -> Iterator[tuple[str, str]]:
    words, head, records = find_header(source, read_records(source)[1], _named_columns)
    columns = _named_columns(words)
    if columns is None:
        rows = list(records)
        # An empty first header cell stands above R's row names.
        first = 0 if head[0].cells[0] else 1
        if wide := next((row for row in rows if any(row.cells[first + 2 :])), None):
            raise source.error(
                "has more than two columns. Call two of them 'group' and 'feature' in a header, "
                "or name the file .gmt if it has one group a line.",
                wide.line,
            )
        left, right = ({cell(source, row, k) for row in rows} for k in (first, first + 1))
        known = [sum(bool(names.find(text)) for text in side) for side in (left, right)]
        if min(known) > 1 and 2 * min(known) > len(rows) and not any(map(str.isdecimal, left | right)):
            raise source.error(
                "both of its columns list predictors. Write a row per group and member, "
                "under the header 'group,feature'."
            )
        columns = (first + 1, first) if known[0] > known[1] else (first, first + 1)
        group, member = (rows[0].cells[k] for k in columns)
        # A header in other words: no predictor, in a group that never comes again.
        is_alone = all(row.cells[columns[0]] != group for row in rows[1:])
        has_header = first or (names.columns and is_alone and not (names.find(member) or member.isdecimal()))
        source.note(
            f"column {columns[0] + 1} is read as the group and column {columns[1] + 1} as its member, "
            f"from line {rows[0].line + bool(has_header)} on."
        )
        records = iter(rows[bool(has_header) :])
    for record in records:
        yield cell(source, record, columns[0]), cell(source, record, columns[1])
