"""`report`: the tables and figures of a sweep's stored results."""

import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from pathlib import Path

lazy from matplotlib.figure import Figure

from pbsnumba.errors import FileError, InputError, one_of
from pbsnumba.files import PathLike, write_into
from pbsnumba.lab import incumbents, report_tables, results_file, store
from pbsnumba.lab.comparison import Comparison
from pbsnumba.lab.latex import as_document, as_latex
from pbsnumba.lab.profiles import settings_with_incumbents
from pbsnumba.lab.run_table import LEAST, LIMIT_OF, NUMBERS, RunTable, SpeedUp
from pbsnumba.lab.style import pdf, png
from pbsnumba.lab.tables import Table, as_markdown, as_text

_AMOUNT = re.compile(r"inf|[0-9]+\.?[0-9]*([eE][+-]?[0-9]{1,2}|e\+?[12][0-9]{2}|e-[0-9]{3})?")
_OPTIONAL_NUMBERS = (*LIMIT_OF.values(), "epsilon", "weight", "published_cost")
_MOST_LISTED = 30  # settings, in an error
_NO_BOUNDS = "no setting has a suboptimality bound; give the sweep's runs an epsilon or a weight"


class Report:
    """The tables and figures of a sweep's results. Make one with `report`, then print it or `save` it.

    A run is finished if it ended with a solution, or with a proof that there is none, before any limit. Means of work
    and of cost are over the common problems: those that all the compared settings finished. Each table and figure
    says how many those are.

    Attributes
    ----------
    finished_speed_ups : dict
        The speed-up over the baseline, on the problems that both finished. A key is a set's name, a setting's name,
        and `"seconds"` or `"expanded"`. A value has `pairs`, the number of problems; `ratio`, the geometric mean of
        the baseline's work over the setting's; and `low` and `high`, its 95% bootstrap interval.
    speed_ups : dict
        The penalised speed-up, with the same keys and values. It counts unfinished runs too, against the setting. If
        every run finished, the two are the same.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> problems = pbs.generate("pancake", 5, size=10)
    >>> runs = {"algorithm": "wastar", "epsilon": [0.1, 0.5]}
    >>> tally = pbs.run({"problems": problems, "runs": runs}, "two-bounds")
    >>> report = pbs.report("two-bounds")
    >>> report.finished_speed_ups["pancake", "wastar epsilon=0.5", "expanded"].pairs
    5
    """

    def __init__(self, comparisons: list[Comparison], baseline: str | None, folder: Path) -> None:
        sets = [comparison.runs for comparison in comparisons]
        self.sets, self.folder, self._comparisons = sets, folder, comparisons
        self.baselines = [runs.settings.index(baseline) if baseline in runs.settings else 0 for runs in sets]
        self.finished_speed_ups = self._speed_ups(RunTable.finished_speed_up)
        has_unfinished = not all(runs.finished.all() for runs in sets)
        self.speed_ups = self._speed_ups(RunTable.penalised_speed_up) if has_unfinished else self.finished_speed_ups
        self._with_bounds = [each for each in self._comparisons if each.has_bounds]
        self._with_incumbents = [each for each in self._comparisons if settings_with_incumbents(each)]
        self.tables, self._tables_by_epsilon = list[Table](), list[Table]()
        for comparison, place in zip(self._comparisons, self.baselines, strict=True):
            by_epsilon = list(report_tables.by_epsilon(comparison))
            tables = [
                report_tables.coverage(comparison),
                *(report_tables.work(comparison, measure) for measure in LEAST),
                *report_tables.speed_ups(comparison.runs, place, self.finished_speed_ups, self.speed_ups),
                *by_epsilon,
            ]
            self.tables += [table for table in tables if table.rows]
            self._tables_by_epsilon += by_epsilon

    def _speed_ups(self, find: Callable[[RunTable, int, int, str], SpeedUp]) -> dict[tuple[str, str, str], SpeedUp]:
        return {
            (runs.name, name, measure): find(runs, setting, baseline, measure)
            for runs, baseline in zip(self.sets, self.baselines, strict=True)
            for setting, name in enumerate(runs.settings)
            for measure in LEAST
            if setting != baseline
        }

    def text(self) -> str:
        """Return the tables as plain text.

        Returns
        -------
        str
            What printing the report shows.

        Examples
        --------
        >>> import pbsnumba as pbs
        >>> problems = pbs.generate("pancake", 5, size=10)
        >>> runs = {"algorithm": "wastar", "epsilon": [0.1, 0.5]}
        >>> tally = pbs.run({"problems": problems, "runs": runs}, "two-bounds")
        >>> pbs.report("two-bounds").text().splitlines()[0]
        'pancake: coverage of 5 problems'
        """
        return "\n".join(map(as_text, self.tables))

    def markdown(self) -> str:
        """Return the tables as Markdown.

        Returns
        -------
        str
            A heading, a table and a note for each.

        Examples
        --------
        >>> import pbsnumba as pbs
        >>> problems = pbs.generate("pancake", 5, size=10)
        >>> runs = {"algorithm": "wastar", "epsilon": [0.1, 0.5]}
        >>> tally = pbs.run({"problems": problems, "runs": runs}, "two-bounds")
        >>> pbs.report("two-bounds").markdown().splitlines()[0]
        '### pancake: coverage of 5 problems'
        """
        return "\n".join(map(as_markdown, self.tables))

    def latex(self, *, by_epsilon: bool = False, standalone: bool = False) -> str:
        r"""Return the tables as LaTeX.

        Parameters
        ----------
        by_epsilon : bool, default False
            Give only the tables with a row for each algorithm and a column for each ε.
        standalone : bool, default False
            Give a whole document, which `pdflatex` compiles.

        Returns
        -------
        str
            A `table` environment for each. They need the package `booktabs`, and `graphicx` to shrink a table that is
            wider than the line.

        Raises
        ------
        InputError
            With `by_epsilon`, if no setting has a suboptimality bound.

        Examples
        --------
        >>> import pbsnumba as pbs
        >>> problems = pbs.generate("pancake", 5, size=10)
        >>> runs = {"algorithm": "wastar", "epsilon": [0.1, 0.5]}
        >>> tally = pbs.run({"problems": problems, "runs": runs}, "two-bounds")
        >>> print(pbs.report("two-bounds").latex(by_epsilon=True).splitlines()[7])
        algorithm & $\varepsilon$ = 0.1 & $\varepsilon$ = 0.5 \\
        """
        if by_epsilon and not self._with_bounds:
            raise InputError(_NO_BOUNDS)
        tables = self._tables_by_epsilon if by_epsilon else self.tables
        return as_document(tables) if standalone else "\n".join(map(as_latex, tables))

    def work_by_bound(self) -> Figure:
        """Draw mean expansions and time against the suboptimality bound, with a line for each algorithm.

        Returns
        -------
        matplotlib.figure.Figure
            A row of panels for each set. Bars are 95% bootstrap intervals. If any run is unfinished, a third panel
            shows how many problems each setting finished.

        Raises
        ------
        InputError
            If no setting has a suboptimality bound.

        Examples
        --------
        >>> import pbsnumba as pbs
        >>> problems = pbs.generate("pancake", 5, size=10)
        >>> runs = {"algorithm": "wastar", "epsilon": [0.1, 0.5]}
        >>> tally = pbs.run({"problems": problems, "runs": runs}, "two-bounds")
        >>> pbs.report("two-bounds").work_by_bound().savefig("work.pdf")
        """
        from pbsnumba.lab.report_plots import figure_of, work_by_bound

        if not self._with_bounds:
            raise InputError(_NO_BOUNDS)
        return figure_of(work_by_bound, self._with_bounds, self._colours())

    def cost_by_work(self) -> Figure:
        """Draw the mean cost ratio against mean expansions and time, with a point for each setting.

        A cost ratio is a solution's cost over the optimal cost, published or proved. Where that is not known, it is
        over the cheapest solution of any run, and the figure's note says so.

        Returns
        -------
        matplotlib.figure.Figure
            A row of panels for each set. Bars are 95% bootstrap intervals.

        Examples
        --------
        >>> import pbsnumba as pbs
        >>> problems = pbs.generate("pancake", 5, size=10)
        >>> runs = {"algorithm": "wastar", "epsilon": [0.1, 0.5]}
        >>> tally = pbs.run({"problems": problems, "runs": runs}, "two-bounds")
        >>> pbs.report("two-bounds").cost_by_work().axes[0].get_ylabel()
        'mean cost ratio'
        """
        from pbsnumba.lab.report_plots import cost_by_work, figure_of

        return figure_of(cost_by_work, self._comparisons, self._colours())

    def anytime(self) -> Figure:
        """Draw how the solutions of each anytime setting improve with expansions and time, over a whole set.

        A solution's quality is the optimal or best-known cost over its own. A problem with no solution yet counts as 0.

        Returns
        -------
        matplotlib.figure.Figure
            A row of panels for each set. Bands are pointwise 95% bootstrap intervals.

        Raises
        ------
        InputError
            If no run has stored incumbents, which are the solutions that an anytime search finds on its way.

        Examples
        --------
        >>> import pbsnumba as pbs
        >>> problems = pbs.generate("pancake", 5, size=10)
        >>> tally = pbs.run({"problems": problems, "runs": {"algorithm": "apts"}}, "anytime")
        >>> pbs.report("anytime").anytime().axes[0].get_ylabel()
        'mean solution quality'
        """
        from pbsnumba.lab.report_plots import anytime, figure_of

        if not self._with_incumbents:
            raise InputError(
                "no run has stored incumbents; a sweep stores them for anytime algorithms such as apts, but an "
                "evaluation and results of format version 1 have none"
            )
        return figure_of(anytime, self._with_incumbents, self._colours())

    def cactus(self) -> Figure:
        """Draw how many problems each setting finishes within a given amount of work for each.

        Returns
        -------
        matplotlib.figure.Figure
            A row of panels for each set: one for expansions, and one for time.

        Examples
        --------
        >>> import pbsnumba as pbs
        >>> problems = pbs.generate("pancake", 5, size=10)
        >>> runs = {"algorithm": "wastar", "epsilon": [0.1, 0.5]}
        >>> tally = pbs.run({"problems": problems, "runs": runs}, "two-bounds")
        >>> pbs.report("two-bounds").cactus().axes[0].get_ylabel()
        'problems finished, of 5'
        """
        from pbsnumba.lab.report_plots import cactus, figure_of

        return figure_of(cactus, self._comparisons, self._colours())

    def scatter(self) -> Figure:
        """Draw each setting's time against the baseline's, with a point for each problem.

        Returns
        -------
        matplotlib.figure.Figure
            A panel for each setting but the baseline, in each set.

        Examples
        --------
        >>> import pbsnumba as pbs
        >>> problems = pbs.generate("pancake", 5, size=10)
        >>> runs = {"algorithm": "wastar", "epsilon": [0.1, 0.5]}
        >>> tally = pbs.run({"problems": problems, "runs": runs}, "two-bounds")
        >>> len(pbs.report("two-bounds").scatter().axes)
        1
        """
        from pbsnumba.lab.report_plots import scatter

        return scatter(self.sets, self.baselines, self._colours())

    def _colours(self) -> dict[str, str]:
        from pbsnumba.lab.looks import palette

        return palette(label for runs in self.sets for label in runs.settings)

    def save(self, folder: PathLike | None = None) -> list[Path]:
        """Write the tables as text, Markdown and LaTeX, and each figure that applies as PNG and PDF.

        Parameters
        ----------
        folder : str or path, optional
            Where to write. By default, beside the results. It is made if need be.

        Returns
        -------
        list of pathlib.Path
            The files that were written.

        Raises
        ------
        OSError
            If the folder cannot be written to.

        Examples
        --------
        >>> import pbsnumba as pbs
        >>> problems = pbs.generate("pancake", 5, size=10)
        >>> runs = {"algorithm": "wastar", "epsilon": [0.1, 0.5]}
        >>> tally = pbs.run({"problems": problems, "runs": runs}, "two-bounds")
        >>> paths = pbs.report("two-bounds").save("paper")
        >>> [path.name for path in paths if path.suffix == ".pdf"]
        ['work-by-bound.pdf', 'cost-by-work.pdf', 'cactus.pdf', 'scatter.pdf']
        """
        files: dict[str, str | bytes] = {
            "report.txt": self.text(),
            "report.md": self.markdown(),
            "report.tex": self.latex(),
            "report-standalone.tex": self.latex(standalone=True),
        }
        if self._with_bounds:
            files["report-by-epsilon.tex"] = self.latex(by_epsilon=True)
        for name, draw, applies in (
            ("work-by-bound", self.work_by_bound, self._with_bounds),
            ("cost-by-work", self.cost_by_work, True),
            ("anytime", self.anytime, self._with_incumbents),
            ("cactus", self.cactus, True),
            ("scatter", self.scatter, self.speed_ups),
        ):
            if applies:
                files[f"{name}.png"] = png(figure := draw())
                figure.set_layout_engine("none")  # the PNG's layout serves, and finding it takes most of the time
                files[f"{name}.pdf"] = pdf(figure)
        return write_into(self.folder if folder is None else folder, files)

    def __repr__(self) -> str:
        return self.text()


def report(results: PathLike, baseline: str | None = None, *, settings: str | Iterable[str] | None = None) -> Report:
    """Read the results of a sweep or an evaluation, and return their tables and figures.

    The sweep may still be running. Its missing runs then count as unfinished.

    Parameters
    ----------
    results : str or path
        A `results.csv`, or its folder.
    baseline : str, optional
        The name of the setting that speed-ups are over, such as `"wastar epsilon=0.1"`. By default, the first.
    settings : str or iterable of str, optional
        Show only the settings with these names, or that match patterns such as `"wastar *"`; and `baseline`, if it is
        given. Cost ratios still use the solutions and bounds of every run.

    Returns
    -------
    Report
        Print it, `save` it, or ask it for one figure.

    Raises
    ------
    InputError
        If the file is missing, damaged, of a newer format or without runs; or if no setting is named `baseline`,
        or none matches one of `settings`.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> problems = pbs.generate("pancake", 5, size=10)
    >>> runs = {"algorithm": "wastar", "epsilon": [0.1, 0.5]}
    >>> tally = pbs.run({"problems": problems, "runs": runs}, "two-bounds")
    >>> report = pbs.report("two-bounds", baseline="wastar epsilon=0.5")
    >>> "speed-up over wastar epsilon=0.5" in report.text()
    True
    """
    path = Path(results) / store.RESULTS if Path(results).is_dir() else Path(results)
    sets: dict[str, list[store.Row]] = {}
    for number, cells in enumerate(store.read_rows(path, keeps_all=False), 1):
        row = dict(zip(store.COLUMNS, cells, strict=True))
        try:
            _check(row)
        except InputError as error:
            raise FileError(f"{path}, row {number}: {error}") from None
        sets.setdefault(row["set"], []).append(cells)
    if not sets:
        raise FileError(f"{path}: there are no runs yet")
    found = [RunTable(name, rows) for name, rows in sets.items()]
    names = list(dict.fromkeys(name for runs in found for name in runs.settings))
    if baseline is not None:
        one_of("baseline", baseline, names)
    shown = {baseline, *(names if settings is None else _matching(settings, names))}
    places = ([place for place, name in enumerate(runs.settings) if name in shown] for runs in found)
    comparisons = [Comparison(runs, some) for runs, some in zip(found, places, strict=True) if some]
    return Report(comparisons, baseline, path.parent)


def _matching(settings: str | Iterable[str], names: list[str]) -> list[str]:
    patterns = list(settings) if isinstance(settings, Iterable) and not isinstance(settings, str) else [settings]
    if not patterns or not all(isinstance(pattern, str) for pattern in patterns):
        raise InputError(f"settings must be one or more names or patterns, not {settings!r}")
    found = []
    for pattern in patterns:
        if not (matches := [pattern] if pattern in names else [name for name in names if fnmatchcase(name, pattern)]):
            listed = ", ".join(map(repr, names[:_MOST_LISTED])) + ", …" * (len(names) > _MOST_LISTED)
            raise InputError(f"no setting matches {pattern!r}; the settings are {listed}")
        found += matches
    return found


def _check(row: dict[str, str]) -> None:
    if row["status"] not in results_file.STATUSES:
        raise InputError(f"{row['status'][:40]!r} is not a status")
    for name in (*NUMBERS, *_OPTIONAL_NUMBERS):
        may_be_empty = row["status"] == "error" or name in _OPTIONAL_NUMBERS
        if not ((may_be_empty and not row[name]) or _AMOUNT.fullmatch(row[name])):
            raise InputError(f"{name} must be a number, not {row[name][:40]!r}")
    if row["incumbents"]:
        incumbents.from_cell(row["incumbents"])
