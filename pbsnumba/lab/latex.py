"""Tables as LaTeX that pdfLaTeX compiles with booktabs, and graphicx to fit the line, whatever a user's text holds."""

import itertools
import re
import unicodedata

from pbsnumba.lab.tables import Table, printable

_MOST_ROWS = 45  # a longer table would run off the page
# A paper without graphicx still compiles, with its tables at full size.
_SHRINK = r"\providecommand{\resizebox}[3]{#3}\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
_LETTERS = {letter: f"\\{letter}" for letter in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",  # the usual font has a curly quote in its place
    "[": "{[}",  # after a row's end, these two would be its options
    "*": "{*}",
    "–": r"\textendash{}",
    "—": r"\textemdash{}",
    "\u2018": "{}`",
    "\u2019": "'{}",
    "“": "``",
    "”": "''",
    "…": r"\dots{}",
}
_LETTERS |= {
    letter: f"\\{name}{{}}"
    for letter, name in zip("ßæÆœŒøØåÅłŁ", "ss ae AE oe OE o O aa AA l L".split(), strict=True)  # noqa: SIM905
}
_MATHEMATICS = {
    "ε": r"\varepsilon",
    "ϵ": r"\epsilon",
    "ς": r"\varsigma",
    "\u03bf": "o",
    "\u00b5": r"\mu",
    "≤": r"\leq",
    "≥": r"\geq",
    "≠": r"\neq",
    "≈": r"\approx",
    "×": r"\times",
    "·": r"\cdot",
    "±": r"\pm",
    "−": "-",
    "∞": r"\infty",
    "→": r"\rightarrow",
    "²": "{}^2",
    "³": "{}^3",
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
_GREEK = "αβγδζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=[!?])(?=`)")  # where TeX would join two signs into another
_CHARACTER = re.compile(r".[\u0300-\u036f]*")  # with its accents


def escaped(text: str) -> str:
    spelled = _CHARACTER.sub(lambda match: _character(match[0]), unicodedata.normalize("NFC", printable(text)))
    return _LIGATURE.sub("{}", spelled)


def _character(character: str) -> str:
    if character in _LETTERS or character.isascii():
        return _LETTERS.get(character, character)
    if character in _MATHEMATICS:
        return f"${_MATHEMATICS[character]}$"
    if len(character) == 1 and character in _GREEK:
        name = unicodedata.name(character).split()[-1].lower().replace("lamda", "lambda")
        return f"$\\{name.capitalize() if character.isupper() else name}$"
    base, *accents = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{base}}}"
    return "".join(f"{{[}}U+{ord(each):04X}]" for each in character)  # pdfLaTeX's fonts lack it, and it would stop


def as_latex(table: Table) -> str:
    return "\n".join(map(_environment, _pages(table)))


def _pages(table: Table) -> list[Table]:
    return [
        table._replace(title=table.title + " (continued)" * (number > 0), rows=list(rows))
        for number, rows in enumerate(itertools.batched(table.rows, _MOST_ROWS, strict=False))
    ]


def _environment(table: Table) -> str:
    header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in (table.header, *table.rows))
    caption = escaped(f"{table.title}. {table.note}".strip())
    opening = [r"\begin{table}[htbp]", r"\centering", rf"\caption{{{caption}}}", r"\smallskip", _SHRINK]
    opening.append(rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}")
    return "\n".join(
        [*opening, r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}}", r"\end{table}", ""]
    )


def as_document(tables: list[Table]) -> str:
    preamble = [r"\documentclass{article}", r"\usepackage[margin=15mm]{geometry}", r"\usepackage{booktabs,graphicx}"]
    pages = [page for table in tables for page in _pages(table)]
    # LaTeX stops if too many tables wait for a place.
    body = [_environment(page) + "\\clearpage\n" * (number % 16 == 0) for number, page in enumerate(pages, 1)]
    return "\n".join([*preamble, r"\begin{document}", "", *body, r"\end{document}", ""])
