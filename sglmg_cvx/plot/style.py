"""What the figures share: their Axes, colours that colour-blind readers can tell apart, and plain labels."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from sglmg_cvx.errors import InputError

# Okabe and Ito's palette. No figure relies on hue alone: dashes, markers or labels repeat what it says.
BLUE, ORANGE, GREEN, RED, SKY, PINK = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7"
COLORS = (BLUE, ORANGE, GREEN, RED, SKY, PINK)
INK, GREY, PALE = "#222222", "#888888", "#D4D4D4"
LONGEST_NAME = 180
_DASHES = ("-", "--", ":", "-.", (0, (6, 1, 1, 1, 1, 1)))


def axes_or_new(ax: Any, size: tuple[float, float] = (6.4, 4.0), projection: str | None = None) -> Any:
    """The caller's Axes, or those of a new pyplot figure of this size in inches."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot(projection=projection)
    elif not hasattr(ax, "add_collection"):
        raise InputError(
            f"ax must be one matplotlib Axes, or None for a new figure; got {type(ax).__name__}."
        )
    if (ax.name == "3d") != (projection == "3d"):
        raise InputError(
            f"ax must have {3 if projection else 2} dimensions for this figure; got {ax.name} Axes. "
            f"Make them with figure.add_subplot(projection={projection!r})."
        )
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def line_style(index: int) -> dict[str, Any]:
    """Keywords for `plot`. Thirty in a row differ, and neighbours differ in both colour and dashes."""
    return {"color": COLORS[index % len(COLORS)], "linestyle": _DASHES[index % len(_DASHES)]}


def plain(name: Any, width: int | None = 60, longest: int = LONGEST_NAME) -> str:
    """A user's name, whole, as a label that matplotlib neither reads as mathematics nor hides from a legend.

    It is broken into lines of `width` characters. Only a name of more than `longest` is shortened.
    """
    text = " ".join(str(name).split())
    if len(text) > longest:  # names often differ only in their last characters
        text = f"{text[: longest - 7]}\N{HORIZONTAL ELLIPSIS}{text[-6:]}"
    if width:  # a line may end after a space or an underscore
        text = "\n".join(line.strip() for line in re.findall(rf".{{1,{width}}}(?:[ _]|$)|.{{{width}}}", text))
    return "\N{ZERO WIDTH SPACE}" * text.startswith("_") + text.replace("$", r"\$")


def inches(labels: Sequence[str]) -> float:
    """About the width of the widest label, if it is in capital letters."""
    return 0.08 * max((len(line) for label in labels for line in label.splitlines()), default=0)


def nothing(ax: Any, reason: str) -> Any:
    """Say on the Axes why they are empty."""
    ax.text(0.5, 0.5, reason, ha="center", va="center", transform=ax.transAxes)
    ax.set(xticks=[], yticks=[])
    return ax


def name_ticks(axis: Any, names: Sequence[Any], most: int = 25, *, from_last: bool = False) -> None:
    """Label the positions 0, 1, ... with these names, or with an evenly spaced few of them."""
    shown = np.arange(0, len(names), max(1, -(-len(names) // most)))
    shown = len(names) - 1 - shown if from_last else shown
    labels = [plain(names[k], None) for k in shown.tolist()]
    crowded = axis.axis_name == "x" and len(labels) * max(map(len, labels), default=0) > 50
    axis.set_ticks(
        shown, labels, rotation=90 if crowded else 0, fontsize="small" if len(labels) <= 25 else "x-small"
    )
