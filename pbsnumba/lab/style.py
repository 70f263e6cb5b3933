"""The look of every figure: the colour-blind-safe set of Okabe and Ito, with a marker for each for print."""

import io

lazy from matplotlib.figure import Figure

BLUE, ORANGE, AMBER, SKY, BLACK = "#0072B2", "#D55E00", "#E69F00", "#56B4E9", "#000000"
COLOURS = BLUE, ORANGE, "#009E73", "#CC79A7", AMBER, SKY, BLACK
MARKERS = "os^Dv<>P"
DASHES = ("-", "--", "-.", ":")


def png(figure: Figure) -> bytes:
    figure.savefig(picture := io.BytesIO(), format="png", dpi=150)
    return picture.getvalue()


def pdf(figure: Figure) -> bytes:
    import matplotlib

    with matplotlib.rc_context({"pdf.fonttype": 42}):  # publishers refuse the default, Type 3 fonts
        figure.savefig(picture := io.BytesIO(), format="pdf", dpi=150, metadata={"CreationDate": None})
    return picture.getvalue()


def line(number: int) -> dict[str, str]:
    """Return the style of an axes' n-th line."""
    return {"color": COLOURS[number % len(COLOURS)], "linestyle": DASHES[number // len(COLOURS) % len(DASHES)]}
