from dataclasses import dataclass

import numpy as np

from sglmg_cvx.reports import TableReport, aligned, listing


@dataclass(frozen=True, repr=False)
class Sizes(TableReport):
    labels: tuple | None

    def _lines(self):
        yield "Sizes"
        yield from aligned([("name", "size", "share"), ("a", 1000000, 0.5)], "<>")

    def _columns(self):
        return {"size": [3, 4]}

    def _index(self):
        return self.labels and ("group", self.labels)


def test_details_are_indented_and_aligned():
    assert repr(Sizes(None)) == "Sizes\n  name     size  share\n  a     1000000    0.5"
    assert aligned([]) == []


def test_a_table_keeps_tuples_as_labels():
    table = Sizes(((0, 1), (0, 2))).table()
    assert (table.index.name, table.index.nlevels, table["size"].tolist()) == ("group", 1, [3, 4])
    assert Sizes(None).table().index.tolist() == [0, 1]


def test_a_listing_counts_what_it_leaves_out():
    assert listing(np.arange(9), 2) == "0, 1 and 7 more"
