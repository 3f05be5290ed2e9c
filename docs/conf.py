"""The manual's site. Build it with: sphinx-build -W docs docs/_build"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "tools"))

import sglmg_cvx

project = html_title = "sglmg_cvx"
release = sglmg_cvx.__version__
html_theme = "furo"
html_math_renderer = "mathml"
html_show_copyright = False
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.napoleon",
    "contents",
    "mathml",
]
exclude_patterns = ["_build"]

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3  # so that page.md#a-heading works here as it does in the repository
default_role = "literal"  # single backticks in a docstring mean code, as in Markdown
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autosummary_generate = False
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
add_module_names = False
