"""A Sphinx extension that writes formulas as MathML, so that the site needs no network to show them."""

from docutils import nodes
from docutils.utils.math.latex2mathml import tex2mathml


def write_formula(translator, node):
    formula = tex2mathml(node.astext(), as_block=isinstance(node, nodes.math_block))
    translator.body.append(formula.replace('display="block"', 'display="block" style="padding: 0.6em"'))
    raise nodes.SkipNode


def setup(app):
    app.add_html_math_renderer("mathml", (write_formula, None), (write_formula, None))
    return {"parallel_read_safe": True}
