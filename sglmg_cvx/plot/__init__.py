"""Figures. Each function draws on the Axes `ax`, or on a new figure, and returns the Axes."""

from importlib.util import find_spec

if find_spec("matplotlib") is None:
    raise ImportError('Figures need matplotlib. Install it, or run pip install ".[plot]" in a clone.')

__all__: list[str] = []
