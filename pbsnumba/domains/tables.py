"""Files with a problem on each row, perhaps below titles and a header that names the columns."""

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from pbsnumba.domains.columns import (
    ANSWER_COLUMNS,
    ID_COLUMNS,
    NO_PROBLEM_COLUMNS,
    cells_of,
    column_names,
    counts_up,
    delimiter_of,
    filled_cells,
    has_a_cell_for_each_value,
    has_several_cells,
    has_the_same_cells,
    inner_places,
    numbered_places,
    without_id_and_answer,
)
from pbsnumba.domains.text import TITLE_ADVICE, Line, is_number, without_comments
from pbsnumba.errors import one_of

Row = tuple[Line, list[int]]

_COST_COLUMNS = ("optimal", "opt", "cost", "length")
_ID_COLUMNS = ("id", "instance", "problem", "name", *sorted(ID_COLUMNS, reverse=True))  # a bare row index comes last
_BRACKETS = str.maketrans("[]()", "    ")  # a cell may hold a list as Python prints it


def is_prose(line: Line) -> bool:
    """Whether a line is words, such as "Table 1", and so cannot be a row of numbers, even one with a slip in it."""
    fields = line.uncommented().fields()
    numeric = [is_number(field.strip("[]()")) for field in fields]
    if not any(numeric):
        return line.uncommented().is_header()
    has_run_of_numbers = any(one and other for one, other in itertools.pairwise(numeric))
    begins_with_a_word = re.search(r"[^\W\d]{3}", fields[0]) is not None
    return begins_with_a_word and not has_run_of_numbers and not has_several_cells(line)


def on_numbers(is_problem: Callable[[list[float]], bool]) -> Callable[[list[str]], bool]:
    """Turn a test of numbers into one of the values on a line."""
    return lambda values: all(map(is_number, values)) and is_problem(list(map(float, values)))


def row_name(path: Path, line: Line, row_id: str, *, is_only_row: bool, is_only_file: bool) -> str:
    """Return the name of a row's problem: its id if it has one, and otherwise its place."""
    if row_id:
        return row_id if is_only_file else f"{path.name}#{row_id}"
    return path.name if is_only_row else f"{path.name}:{line.number}"


class Table:
    """The rows of a file, and the part of each that holds a problem."""

    def __init__(
        self,
        lines: list[Line],
        names: Sequence[str],
        is_problem: Callable[[list[str]], bool],
        is_title: Callable[[Line], bool] = is_prose,
        goal_names: Sequence[str] = (),
    ) -> None:
        """A header may give one of `names`, the likeliest first, to the column that holds a whole problem.

        `is_problem` tells whether some values make a problem, and `is_title` whether a line cannot be one.
        A column with one of `goal_names` is for the caller to read.
        """
        self._names, self._is_problem, self._goal_names = names, is_problem, goal_names
        self.header: Line | None = None
        self.columns: list[str] = []  # the header's names
        self._places: list[int] = []  # of the columns that hold the problem, if the header tells
        self._delimiter = ""  # between cells, unless each value is one
        titles = list(itertools.takewhile(lambda line: line.is_comment() or is_title(line), lines))
        self._has_titles, self.rows = bool(titles), without_comments(lines[len(titles) :])
        if headers := [line for line in titles if self._tells_columns(line, self.rows or lines)]:
            header = max(reversed(headers), key=self._count_known_columns)  # a title may be a column's name too
            self._take_header(header, lines[lines.index(header) + 1 :])
            return
        if not self.rows:
            raise lines[-1].error(f"expected data, but found only {lines[-1].text[:60]!r}")
        if len(self.rows) > 1 and self._numbers_columns_beside_an_id():
            self._take_header(self.rows[0], self.rows[1:])
        elif (above := without_comments(titles)) and has_a_cell_for_each_value(above[-1], self.rows[0]):
            self.header = above[-1]
        elif above and has_the_same_cells(above[-1], self.rows[0]):
            self.header, self._delimiter = above[-1], delimiter_of(above[-1])

    @property
    def has_cells(self) -> bool:
        """Whether a delimiter sets off the columns, so that one may hold several values."""
        return bool(self._delimiter)

    @property
    def goal_column(self) -> str | None:
        return next((name for name in self._goal_names if name in self.columns), None)

    def starts_by_counting(self) -> bool:
        """Whether the first row is like 0,1,2,3, which is how pandas names columns that have no names."""
        cells = filled_cells(cells_of(self.rows[0], delimiter_of(self.rows[0])))
        return self.header is None and len(self.rows) > 1 and len(cells) > 1 and counts_up(cells)

    def settle_header(self, header: bool | None) -> None:
        """`header` says whether the first row names the columns, where no words have done so."""
        one_of("header", header, (True, False, None))
        if header is None and self.starts_by_counting():
            raise self.rows[0].error(
                "this row could be a problem, or the names of the columns as pandas writes them; say which with "
                "header=False or header=True (in a command, --header false or --header true)"
            )
        if header and self.header is None and (self.starts_by_counting() or not self._has_titles):
            self._take_header(self.rows[0], self.rows[1:])

    def problem_cells(self, line: Line, may_end_early: bool = False) -> list[str]:
        """Return the cells of a row that hold its problem. With `may_end_early`, the last of them may be empty."""
        if not self._places:
            return cells_of(line.uncommented(), self._delimiter) if self._delimiter else [line.uncommented().text]
        return self._pick(line, self._places, may_end_early)

    def numbers(self, column: str | None = None) -> list[Row]:
        """Return the whole numbers of each row's problem, or of another column."""
        rows, first = [], self.rows[0]
        if self.header is None and (word := re.search(r"[^\W\d]{4,}", first.uncommented().text)):
            raise first.error(f"expected a number, not {word[0][:40]!r}; {TITLE_ADVICE}")
        for line in self.rows:
            cells = self.problem_cells(line) if column is None else self._pick(line, [self.columns.index(column)])
            rows.append((line, line.integers(_values(line, cells))))
        return rows

    def published_costs(self) -> dict[int, str]:
        """Return the text of each row's cost, by line number, if a column has one."""
        places = [self.columns.index(name) for name in _COST_COLUMNS if name in self.columns]
        if not places or places[0] in self._places:
            return {}
        is_last = places[0] == len(self.columns) - 1  # then it is so even where the problem is spread over many cells
        cells = ((line.number, self._split(line)) for line in self.rows)
        return {
            number: row[-1 if is_last and len(row) > len(self.columns) and row[-1] else places[0]]
            for number, row in cells
            if len(row) > places[0]
        }

    def ids(self) -> dict[int, str]:
        """Return each row's id, by line number, if a column has them."""
        named = (self.columns.index(name) for name in _ID_COLUMNS if name in self.columns)
        place = next((place for place in named if place not in self._places), None)
        if place is None:
            return {}
        cells = ((line.number, self._split(line)) for line in self.rows)
        # A problem that is spread over more cells than its header moves the columns after it.
        return {number: row[place] for number, row in cells if place == 0 or len(row) == len(self.columns)}

    def unread_cells(self, word: str) -> Iterator[Line]:
        """Yield the cells outside the problem, in the columns that have a word in their names."""
        for place, name in enumerate(self.columns):
            if word in name and place not in self._places:
                yield from (line._replace(text=" ".join(self._values_in(line, [place]))) for line in self.rows)

    def _tells_columns(self, line: Line, rows: list[Line]) -> bool:
        """Whether a line of words is a header that says where the problem is. A title may hold such words too."""
        columns = column_names(line)
        if not self._places_in(columns):
            return False
        has_cells, fits = has_several_cells(line), has_the_same_cells(line, rows[0])
        if has_cells and line.is_comment():
            return fits
        inner = [columns[place] for place in inner_places(columns)]
        if numbered_places(columns) or (len(inner) == 1 and inner[0] in self._names):
            return True
        if columns[0] in ("id", "") and not line.is_comment():
            return True
        reads_as_prose = ", " in line.text  # as "Pancakes, top first" does; its rows must then bear it out
        if has_cells and set(columns).intersection(self._names):
            return not reads_as_prose or any(has_the_same_cells(line, row) for row in rows)
        if fits and not reads_as_prose:
            return True
        may_matter = len(inner) < len(columns) or any(map(is_number, columns))  # "path 20" may even be a problem
        return may_matter and self._rows_show_a_header(line, rows)

    def _rows_show_a_header(self, line: Line, rows: list[Line]) -> bool:
        """A line such as "Problem set" may be a title, or say that each row begins with an id. See which fits."""
        columns = column_names(line)
        if not all(self._is_problem(without_id_and_answer(_values_on(row), columns)) for row in rows):
            return False
        is_either = all(self._is_problem(_values_on(row)) for row in rows)
        if is_either and not line.is_comment():
            raise line.error(
                "this line could be a title, or name a column to leave out; begin a title with #, or write a header "
                f"such as id,{self._names[0]},optimal"
            )
        return not is_either

    def _count_known_columns(self, line: Line) -> int:
        columns = column_names(line)
        return len(numbered_places(columns)) + len({*self._names, *ID_COLUMNS, *ANSWER_COLUMNS}.intersection(columns))

    def _numbers_columns_beside_an_id(self) -> bool:
        """Whether the first row is like id,0,1,2 or, above rows that have an index, like ,0,1,2."""
        columns, below = column_names(self.rows[0]), cells_of(self.rows[1], delimiter_of(self.rows[0]))
        inner = [columns[place] for place in inner_places(columns)]
        return len(inner) < len(columns) == len(filled_cells(below)) and counts_up(inner)

    def _places_in(self, columns: list[str]) -> list[int]:
        """Pick the column that has a name; or those like t0, t1, t2; or all but a leading id and a last answer."""
        named = [columns.index(name) for name in self._names if name in columns]
        inner = inner_places(columns)
        return named[:1] or numbered_places(columns) or (inner if len(inner) < len(columns) else [])

    def _take_header(self, header: Line, below: list[Line]) -> None:
        self.header, self.columns = header, column_names(header)
        self._places = self._places_in(self.columns)
        if has_several_cells(header) and any(delimiter_of(header) in line.text for line in below):
            self._delimiter = delimiter_of(header)
        self.rows = [line for line in below if not line.is_comment() or self._has_id_like_a_comment(line)]
        if not self.rows:
            raise header.error(f"expected data, but found only {header.text[:60]!r}")
        if self._places:
            self._refuse_unread_problems(header)

    def _refuse_unread_problems(self, header: Line) -> None:
        """A column is left out only if its name or its cells show that it is no problem, nor part of one."""
        known = NO_PROBLEM_COLUMNS | {self.goal_column}
        unread = {
            place: name for place, name in enumerate(self.columns) if place not in self._places and name not in known
        }
        for place, name in unread.items():
            if self._holds_problems([place], least=2):
                goal = "".join(f", {each!r} for a goal" for each in self._goal_names[:1])
                raise header.error(
                    f"the column {name!r} holds a whole problem, but would not be read; name it {self._names[0]!r} for "
                    f"the problem{goal}, or 'note' to leave it out"
                )
            if self._completes_problems(place):
                raise header.error(
                    f"the column {name!r} could be part of the problem; if so, name all its columns alike, as p1, p2 "
                    "and so on; if not, name this one 'note'"
                )
        family = [list(unread)[place] for place in numbered_places(list(unread.values()))]
        if family and self._holds_problems(family, least=max(2, len(self._values_in(self.rows[0], self._places)))):
            raise header.error(
                f"the column {unread[family[0]]!r} and those like it hold a whole problem, but would not be read; "
                "join them into one column, or delete them"
            )

    def _holds_problems(self, places: list[int], least: int) -> bool:
        """Whether some columns hold a problem of at least so many values, wherever they are filled."""
        filled = filter(None, (self._values_in(line, places) for line in self.rows))
        verdicts = (len(values) >= least and self._is_problem(values) for values in filled)
        return next(verdicts, False) and all(verdicts)

    def _completes_problems(self, place: int) -> bool:
        """Whether each row has a value in a cell, and would still be a problem with that of one more column."""
        places = [*self._places, place]
        rows = (self._values_in(line, places) for line in self.rows)
        return all(len(values) == len(places) and self._is_problem(values) for values in rows)

    def _values_in(self, line: Line, places: list[int]) -> list[str]:
        cells = self._split(line)
        return _values_on(line._replace(text=" ".join(cells[place] for place in places if place < len(cells))))

    def _split(self, line: Line) -> list[str]:
        return cells_of(line, self._delimiter) if self._delimiter else line.uncommented().fields()

    def _has_id_like_a_comment(self, line: Line) -> bool:
        """A row's id may be #1."""
        if not self._delimiter or not self._places or 0 in self._places or line.text.lstrip(' "').startswith("# "):
            return False
        return len(cells_of(line, self._delimiter)) == len(self.columns)

    def _pick(self, line: Line, places: list[int], may_end_early: bool = False) -> list[str]:
        count = len(self.columns)
        cells = self._split(line)
        if len(cells) > count:
            cells = cells_of(line.uncommented(), self._delimiter) if self._delimiter else cells
            cells = cells[:count] + filled_cells(cells[count:])
        is_spread = len(cells) > count and places == inner_places(self.columns)  # the problem takes more cells than one
        if is_spread and self.columns[-1] != "solution":  # which may be spread too
            return without_id_and_answer(cells, self.columns)
        is_shorter_problem = max(places) == count - 1 and len(cells) > min(places)
        if len(cells) > count or (len(cells) <= max(places) and not is_shorter_problem):
            raise line.error(f"the row has {len(cells)} cells, but the header has {count}")
        picked = [cells[place] for place in places if place < len(cells)]
        while may_end_early and len(picked) > 1 and not picked[-1]:
            picked.pop()
        if "" in picked:
            raise line.error(f"the row has nothing in the column {self.columns[places[picked.index('')]]!r}")
        return [line._replace(text=cell).uncommented().text if "#" in cell else cell for cell in picked]


def _values(line: Line, cells: list[str]) -> list[str]:
    return line.fields(" ".join(cells).translate(_BRACKETS))


def _values_on(line: Line) -> list[str]:
    return _values(line, [line.uncommented().text])
