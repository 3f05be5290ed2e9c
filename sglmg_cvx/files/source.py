"""A user's file: its text, and the notes and errors about it."""

from __future__ import annotations

import gzip
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from sglmg_cvx.errors import InputError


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
    def kind(self) -> str:
        """The suffix in lower case, `.gz` aside."""
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    def lines(self) -> Iterator[str]:
        if self.kind in (".xlsx", ".xls", ".rds", ".rda", ".rdata", ".npy", ".npz", ".mat", ".zip"):
            raise self.error(f"{self.kind} files are not read. Save it as CSV.")
        opener = gzip.open if self.path.suffix.lower() == ".gz" else open
        try:
            with opener(self.path, "rt", encoding=self.encoding) as file:
                for number, line in enumerate(file, start=1):
                    if "\0" in line:
                        raise self.error("holds a NUL byte. If it is UTF-16, pass --encoding.", number)
                    yield line.removeprefix("\ufeff")
        except UnicodeError:
            raise self.error(f"is not {self.encoding} text. Save it as UTF-8, or pass --encoding.") from None
        except LookupError:
            raise InputError(
                f"the encoding {self.encoding!r} is unknown. Try utf-8, utf-16 or cp1252."
            ) from None
        except (OSError, EOFError, zlib.error) as error:
            raise self.error(f"cannot be read: {getattr(error, 'strerror', None) or error}.") from None

    def error(self, message: str, line: int | None = None) -> InputError:
        return InputError(f"{self.path}{'' if line is None else f', line {line}'}: {message}")

    def note(self, message: str) -> None:
        if (note := f"{self.path.name}: {message}") not in self.notes:
            self.notes.append(note)
