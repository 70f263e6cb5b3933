"""Sphinx's settings. reference.md has the command that builds the manual."""

import re

import pbsnumba

project = "pbsnumba"
release = pbsnumba.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
nitpicky = True

html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 4

default_role = "literal"
autodoc_typehints = "none"  # the docstrings give the types in words
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
napoleon_google_docstring = False
napoleon_use_param = napoleon_use_rtype = False  # so that a type is text, and several names may share an entry
napoleon_custom_sections = [("Attributes", "params_style")]


def add_contents(app, page, source):
    """Make the sidebar from the links of index.md and reference.md, so that both stay plain Markdown for GitHub."""
    pattern = {"index": r"\]\(([\w-]+)\.md", "reference": r"\]\((reference/[\w-]+)\.rst"}.get(page)
    if pattern:
        pages = "\n".join(dict.fromkeys(re.findall(pattern, source[0])))
        source[0] += f"\n```{{toctree}}\n:hidden:\n\n{pages}\n```\n"


def setup(app):
    app.connect("source-read", add_contents)
