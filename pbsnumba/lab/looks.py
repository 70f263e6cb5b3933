"""The look of a report's figures. Colour follows the algorithm, and dashes and markers follow its other options."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from pbsnumba.lab import style
from pbsnumba.lab.series import split
from pbsnumba.lab.tables import printable

# After Okabe and Ito's seven come some of Paul Tol's.
COLOURS = (*style.COLOURS, "#882255", "#999933", "#332288", "#888888", "#44AA99", "#663300", "#AA4499")
MARKERS = "os^Dv*PX<>h"
DASHES = ("-", (0, (5, 2)), (0, (1, 1.5)), (0, (6, 1.5, 1, 1.5)), (0, (10, 2)), (0, (4, 1.5, 1, 1.5, 1, 1.5)))
MOST_STYLES = 24

_GREY = "0.3"
_LEGEND_ROWS = 18


def shown(text: str, width: int = 45) -> str:
    """Return a user's text as Matplotlib must be given it: a dollar sign would start mathematics."""
    families = (font_manager.FontProperties(family=[family]) for family in rcParams["font.family"])
    fonts = [font_manager.get_font(font_manager.findfont(family)) for family in families]

    def drawable(letter: str) -> str:
        """All the letters that the fonts lack would be drawn as the same box."""
        return letter if any(font.get_char_index(ord(letter)) for font in fonts) else ascii(letter)[1:-1]

    return textwrap.fill("".join(map(drawable, printable(text))), width).replace("$", r"\$")


def shown_name(name: str) -> str:
    """A very long one loses its middle, as names often differ only at the end."""
    return shown(name if len(name) <= 90 else f"{name[:44]}…{name[-45:]}")


def palette(settings: Iterable[str]) -> dict[str, str]:
    """Return the colours of the first algorithms. One palette serves all the figures of a report."""
    return dict(zip(dict.fromkeys(split(label)[0] for label in settings), COLOURS, strict=False))


class Looks:
    """The looks of some lines, each of which is an algorithm with options; and their legend."""

    def __init__(self, colours: dict[str, str], lines: Iterable[tuple[str, str]]) -> None:
        """Give even the lines that this figure will not draw, so that each looks the same in every figure."""
        self._colours = colours
        styles = dict.fromkeys(options for algorithm, options in lines if algorithm in colours)
        self._styles = list(styles)[:MOST_STYLES]
        self._drawn: dict[tuple[str, str], None] = {}  # in order
        self.note = ""

    def take(self, algorithm: str, options: str) -> dict[str, Any] | None:
        """Return the keywords of a line that is to be drawn, unless it is one too many to tell apart."""
        if algorithm not in self._colours or options not in self._styles:
            self.note = f"Only the first {len(COLOURS)} algorithms and {MOST_STYLES} sets of options are drawn."
            return None
        self._drawn[algorithm, options] = None
        return self._look(algorithm, options)

    def _look(self, algorithm: str, options: str) -> dict[str, Any]:
        return {"color": self._colours[algorithm], **self._style(options)}

    def _style(self, options: str) -> dict[str, Any]:
        number = self._styles.index(options)
        return {"linestyle": DASHES[number % len(DASHES)], "marker": MARKERS[number % len(MARKERS)], "markersize": 5}

    def add_legend(self, ax: Axes, **overrides: Any) -> None:
        """List the colours and then the styles: 6 algorithms at 4 bounds take 10 entries, not 24."""
        algorithms = dict.fromkeys(algorithm for algorithm, _ in self._drawn)
        styles = sorted({options for _, options in self._drawn}, key=self._styles.index)
        if len(self._drawn) <= len(algorithms) + len(styles):
            entries = [(" ".join(line).strip(), self._look(*line) | overrides) for line in self._drawn]
        else:
            entries = [(algorithm, {"color": self._colours[algorithm], "linewidth": 5}) for algorithm in algorithms]
            entries += [
                (options or "no options", self._style(options) | {"color": _GREY} | overrides) for options in styles
            ]
        add_legend(ax, entries)


def add_legend(ax: Axes, entries: Sequence[tuple[str, dict[str, Any]]]) -> None:
    """Put names, each with the keywords of its line, to the right of the axes."""
    if entries:
        ax.legend(
            [Line2D([], [], **look) for _, look in entries],
            [shown_name(name) for name, _ in entries],
            loc="upper left",
            bbox_to_anchor=(1.01, 1),
            borderaxespad=0,
            frameon=False,
            fontsize="small",
            handlelength=3.5,
            ncols=1 + (len(entries) - 1) // _LEGEND_ROWS,
        )
