"""A user's file: its format, its text, and the notes and errors about it."""

from __future__ import annotations

import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import IO, Any

from sglmg_cvx.errors import InputError

# What the files of a suffix hold. Any other suffix is taken for delimited text, which can hold all three.
CONTENTS = {
    "a table": ".gct",
    "a graph": ".sif .graphml .xml .gml .gexf .net .paj .cyjs .json .mtx .edgelist",
    "groups": ".gmt .gmx",
}
NOT_READ = """.rds .rda .rdata .npy .npz .mat .h5 .hdf5 .h5ad .loom .gctx .sav .dta .sas7bdat .xpt .feather
    .arrow .pkl .pickle .gpickle .joblib .zip .tar .tgz .bz2 .xz .7z .pdf .docx .html .soft .cls .cel .cys
    .cx .cx2 .xgmml .kgml .gpml .owl .obo .dot .gv .adjlist .gephi .numbers"""


class ReadWarning(UserWarning):
    """A reader made a choice, or left something out."""


def as_path(path: Any) -> Path:
    if not isinstance(path, str | PathLike):
        raise InputError(f"path must be a file's name; got {type(path).__name__}.")
    return Path(path).expanduser()


@dataclass(frozen=True)
class Source:
    """`decimal` is "." or "," if the user has said which. Files of one command share their `notes`."""

    path: Path
    encoding: str = "utf-8"
    decimal: str | None = None
    notes: list[str] = field(default_factory=list)

    def sibling(self, path: str | Path) -> Source:
        return replace(self, path=Path(path))

    @property
    def suffix(self) -> str:
        """In lower case, `.gz` aside."""
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    def require(self, wanted: str) -> None:
        """Refuse a format that cannot hold what is `wanted`, a key of `CONTENTS`."""
        formats = f"Save it as CSV, or as {CONTENTS[wanted].replace(' ', ', ')}."
        if self.suffix in NOT_READ.split():
            raise self.error(f"{self.suffix} files are not read. {formats}")
        held = [content for content, suffixes in CONTENTS.items() if self.suffix in suffixes.split()]
        if held and wanted not in held:
            raise self.error(f"a {self.suffix} file holds {held[0]}, not {wanted}. {formats}")

    def open(self, mode: str = "rt") -> IO[Any]:
        opener: Any = gzip.open if self.path.suffix.lower() == ".gz" else open
        return opener(self.path, mode, encoding=self.encoding if mode == "rt" else None)

    @contextmanager
    def reading(self, format_name: str) -> Iterator[None]:
        """Whatever a library raises while it parses the file becomes an `InputError`."""
        try:
            yield
        except InputError:
            raise
        except UnicodeError:
            raise self.error(f"is not {self.encoding} text. Save it as UTF-8, or pass --encoding.") from None
        except Exception as error:  # parsers raise all kinds on a damaged file
            cause = getattr(error, "strerror", None) or str(error).rstrip(".") or type(error).__name__
            raise self.error(f"cannot be read as {format_name}: {cause}.") from None

    def lines(self) -> Iterator[str]:
        with self.reading("text"), self.open() as file:
            for line in file:
                if "\0" in line:
                    raise self.error("is not text: it holds a NUL byte. If it is UTF-16, pass --encoding.")
                yield line.removeprefix("\ufeff")

    def error(self, message: str, line: int | None = None) -> InputError:
        return InputError(f"{self.path}{'' if line is None else f', line {line}'}: {message}")

    def note(self, message: str) -> None:
        if (note := f"{self.path.name}: {message}") not in self.notes:
            self.notes.append(note)
