"""A Sphinx extension that keeps directives out of the pages, so that they read as plain Markdown.

It builds the sidebar from the links in index.md, and writes the reference from the public names.
"""

import inspect
import re
import shutil
from pathlib import Path

from sphinx.addnodes import pending_xref

import sglmg_cvx
from sglmg_cvx import datasets, plot, testing

# The reference has a page for each part of the package that defines a name of `sglmg_cvx`...
TITLES = {
    "solver": "Problems and solutions",
    "model": "Families",
    "learn": "Estimators",
    "files": "Files",
    "checks": "Checking an answer",
    "norm": "The norm",
    "theory": "Structure and theory",
    "errors": "Errors and warnings",
}
# ...and for each module that users import from.
MODULES = {"testing": testing, "datasets": datasets, "plot": plot}


def page_of(value):
    if inspect.isclass(value) and issubclass(value, Exception):
        return "errors"
    if inspect.ismodule(value):
        return "model"
    part = value.__module__.removeprefix("sglmg_cvx.").split(".")[0]
    return part if part in TITLES else "solver"


def inherited_from_outside(app, what, name, value, skip, options):
    """Leave out the methods that come from scikit-learn or from Python itself."""
    function = getattr(value, "fget", None) or getattr(value, "func", value)
    is_method = inspect.isroutine(function)
    return skip or (is_method and not (getattr(function, "__module__", None) or "").startswith("sglmg_cvx"))


def entry(module, name):
    value = getattr(module, name)
    if inspect.ismodule(value):
        return f".. automodule:: {value.__name__}\n   :members:\n"
    if not inspect.isclass(value):
        return f".. autofunction:: {name}\n"
    special = "   :special-members: __call__\n" if "__call__" in vars(value) else ""
    return f".. autoclass:: {name}\n   :members:\n   :inherited-members: BaseException\n{special}"


def reference_page(title, module, names):
    # What users call comes first, and then the results, whose docstrings list no parameters.
    names = sorted(names, key=lambda name: "Parameters\n" not in (getattr(module, name).__doc__ or ""))
    summary = "".join(f"   {name}\n" for name in names if not inspect.ismodule(getattr(module, name)))
    head = f"{title}\n{'=' * len(title)}\n\n.. currentmodule:: {module.__name__}\n"
    table = f".. autosummary::\n   :nosignatures:\n\n{summary}"
    return "\n".join([head, table, *(entry(module, name) for name in names)])


def write_reference(app):
    folder = Path(app.srcdir) / "reference"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for page, title in TITLES.items():
        names = [name for name in sglmg_cvx.__all__ if page_of(getattr(sglmg_cvx, name)) == page]
        (folder / f"{page}.rst").write_text(reference_page(title, sglmg_cvx, names), encoding="utf-8")
    for page, module in MODULES.items():
        # `testing` repeats some names of `datasets`, which are described there.
        names = [name for name in module.__all__ if module is datasets or name not in datasets.__all__]
        (folder / f"{page}.rst").write_text(reference_page(module.__name__, module, names), encoding="utf-8")


def toctree(pages, option):
    return f"\n```{{toctree}}\n{option}\n\n" + "\n".join(pages) + "\n```\n"


def add_contents(app, name, source):
    if name == "reference":
        source[0] += toctree([f"reference/{page}" for page in [*TITLES, *MODULES]], ":maxdepth: 1")
    if name == "index":
        for section in source[0].split("\n## ")[1:]:
            pages = re.findall(r"^- \[[^\]]*\]\(([^)#]+)\.md\)", section, re.MULTILINE)
            source[0] += toctree(pages, f":hidden:\n:caption: {section.splitlines()[0]}")


def unlink_plain_words(app, tree):
    """In a type such as "lists of columns", Sphinx would link each word to any attribute of that name."""
    for node in list(tree.findall(pending_xref)):
        if node.get("refdomain") == "py" and node.get("refspecific") and node["reftarget"].islower():
            node.replace_self(node.children)


def setup(app):
    app.connect("builder-inited", write_reference)
    app.connect("source-read", add_contents)
    app.connect("doctree-read", unlink_plain_words)
    app.connect("autodoc-skip-member", inherited_from_outside)
    return {"parallel_read_safe": True}
