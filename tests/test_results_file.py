"""results.csv and its folder, after users, spreadsheets and other sweeps have been at them."""

import csv
import errno
import fcntl
import io
import re
import threading

import pytest

import pbsnumba as pbs
from pbsnumba.lab import store

SWEEP = {
    "problems": {"domain": "pancake", "count": 3, "size": 9},
    "runs": [{"algorithm": "wastar", "epsilon": 0.25}],
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return pbs.run(SWEEP, tmp_path_factory.mktemp("sweep"), threads=1).path


def cells_of(path):
    return list(csv.reader(io.StringIO(path.read_bytes().decode(), newline="")))


def saved(rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue()


def with_commas(rows):
    return [[cell.replace(".", ",") if re.fullmatch(r"\d+\.[\de-]+", cell) else cell for cell in row] for row in rows]


def padded(*cells):
    return [*cells, *[""] * (len(store.COLUMNS) - len(cells))]


@pytest.mark.parametrize(
    ("typed", "note"),
    [
        ("the last run was slow\r\n", ["the last run was slow"]),
        ("read", ["read"]),
        ("r2,0.93", ["r2", "0.93"]),
        ('"café, then\n- more"', ["café, then\n- more"]),
        (",".join(padded("", "mean", "3.5")) + "\n", padded("", "mean", "3.5")),
        ("Total" + ",3" * 42, ["Total", *["3"] * 42]),
    ],
)
def test_a_note_is_kept(original, tmp_path, typed, note):
    (path := tmp_path / "results.csv").write_bytes(original.read_bytes() + typed.encode())
    assert pbs.report(path).text() == pbs.report(original).text()
    assert pbs.run(SWEEP, tmp_path).reused == 3
    assert cells_of(path) == [*cells_of(original), note]


def test_a_last_row_that_may_be_cut_short_is_set_aside(original, tmp_path):
    notes = [[row[0], "rerun this: machine was busy"] for row in cells_of(original)[1:3]]
    for note in notes:
        (path := tmp_path / "results.csv").write_bytes(original.read_bytes() + ",".join(note).encode())
        with pytest.warns(UserWarning, match="set-aside.csv"):
            assert pbs.run(SWEEP, tmp_path).reused == 3
    assert cells_of(path) == cells_of(original)
    assert cells_of(tmp_path / "set-aside.csv") == [list(store.COLUMNS), *notes]


@pytest.mark.parametrize("is_running", [False, True])
def test_text_in_a_cell_that_run_empties_is_set_aside(original, tmp_path, is_running):
    header, *rows = cells_of(original)
    rows[1][header.index("path")] = "machine was busy"
    (path := tmp_path / "results.csv").write_bytes(original.read_bytes())
    with pytest.warns(UserWarning, match="set-aside.csv"):
        with store.opened(tmp_path) as stored:
            path.write_text(saved([header, *rows]), newline="")
            if is_running:
                stored.keep(row[0] for row in rows)
        pbs.run(SWEEP, tmp_path)
    assert cells_of(path) == cells_of(original)
    assert cells_of(tmp_path / "set-aside.csv") == [header, rows[1]]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[:-2] + b",slow\r\n", "line 4: the row is damaged"),
        (lambda text: text[:-3] + b"slow\r\n", "line 4: the row is damaged"),
        (lambda text: text.replace(b"\r\nr", b'\r\n"a note\r\nr', 1), "the row is damaged"),
        (lambda text: text + "café".encode("cp1252") + b"\r\n", "line 5: this is not UTF-8"),
        (lambda text: text.replace(b"\r\n", b",cost\r\n"), "column 'cost' would be lost"),
        (lambda text: text.replace(b"\r\n", b",\r\n")[:-2] + b"slow\r\n", "column 44 would be lost"),
    ],
)
def test_what_cannot_be_kept_is_refused(original, tmp_path, spoil, cause):
    (path := tmp_path / "results.csv").write_bytes(content := spoil(original.read_bytes()))
    with pytest.raises(pbs.InputError, match=cause):
        pbs.run(SWEEP, tmp_path)
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("save", "titles"),
    [
        (lambda rows: saved(with_commas(rows), ";"), []),
        (lambda rows: saved(with_commas(rows)), []),
        (lambda rows: "\ufeffsep=;\r\n" + saved(rows, ";"), []),
        (lambda rows: saved([[*row, ""] for row in rows]), []),
        (lambda rows: "Pancakes; May; draft\r\n\r\n" + saved(rows), [["Pancakes; May; draft"]]),
        (lambda rows: "sep=;\n" + saved(with_commas([padded("a, b"), *rows]), ";"), [padded("a, b")]),
    ],
)
def test_a_spreadsheets_file_is_read_and_written_back_whole(original, tmp_path, save, titles):
    (path := tmp_path / "results.csv").write_bytes(save(cells_of(original)).encode())
    assert pbs.report(path).text() == pbs.report(original).text()
    assert pbs.run(SWEEP, tmp_path).reused == 3
    assert cells_of(path) == titles + cells_of(original)


def test_the_other_numbers_show_whether_a_mark_is_for_thousands(original, tmp_path):
    def read(cost, others):
        header, row, *_ = cells_of(original)
        cells = dict(zip(header, row, strict=True)) | {"cost": cost, "expanded": "1.234", "generated": "1,234,567"}
        cells |= dict.fromkeys(["epsilon", "lower_bound", "start_h", "seconds"], others)
        (tmp_path / "results.csv").write_text(saved([header, cells.values()], ";"), newline="")
        (found,) = store.read_rows(tmp_path / "results.csv")
        return [float(found[header.index(name)]) for name in ("cost", "expanded", "generated")]

    assert read("1,234", "0,5") == [1.234, 1234, 1234567]
    assert [read(*each)[0] for each in [("1,234", "0.5"), ("1.234", "0,5"), ("1.234,5", "1")]] == [1234, 1234, 1234.5]
    assert read("1\xa0234,5", "1")[0] == read("1'234.5", "1")[0] == 1234.5
    with pytest.raises(pbs.InputError, match=r"line 2: .* cost 1,234 .* 1\.2340 or 1234"):
        read("1,234", "1")


def test_notes_stay_with_superseded_rows_which_are_as_private_as_the_results(original, tmp_path):
    (path := tmp_path / "results.csv").write_bytes(original.read_bytes())
    path.chmod(0o600)
    pbs.run(SWEEP | {"problems": SWEEP["problems"] | {"count": 2}}, tmp_path)
    assert [file.stat().st_mode & 0o777 for file in tmp_path.glob("*.csv")] == [0o600] * 2
    with (tmp_path / "superseded.csv").open("a") as file:
        file.write("too slow\n")
    assert pbs.run(SWEEP, tmp_path).reused == 3
    assert cells_of(tmp_path / "superseded.csv") == [list(store.COLUMNS), ["too slow"]]


def test_the_file_may_be_saved_while_the_sweep_runs(original, tmp_path):
    header, *rows = cells_of(original)
    ids = [row[0] for row in rows]
    with store.opened(tmp_path) as stored:
        stored.keep(ids)
        stored.append(rows[:2])
        stored.path.write_text(saved([header, rows[0], ["so far, good"]], ";"), newline="")
        stored.append(rows[2:])
        assert store.read_rows(stored.path) == rows
        stored.keep(ids)
    assert cells_of(stored.path) == [header, *rows, ["so far, good"]]


@pytest.mark.parametrize("error", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_without_flock_a_second_sweep_still_waits(original, tmp_path, monkeypatch, error):
    def refuse(*arguments):
        raise OSError(error, "no locks here")

    monkeypatch.setattr(fcntl, "flock", refuse)
    is_waiting, tallies = threading.Event(), []
    monkeypatch.setattr(store.warnings, "warn", lambda *_, **__: is_waiting.set())
    second = threading.Thread(target=lambda: tallies.append(pbs.run(SWEEP, tmp_path)))
    with store.opened(tmp_path) as first:
        second.start()
        assert is_waiting.wait(120)
        first.keep([])
        first.append(store.read_rows(original))
    second.join()
    assert [tally.reused for tally in tallies] == [3]


def test_a_sweep_that_has_lost_its_folder_writes_no_more(original, tmp_path):
    with store.opened(tmp_path) as first:
        (tmp_path / ".lease").unlink()  # as when it has run out
        with store.opened(tmp_path) as second:
            second.keep([])
            with pytest.raises(pbs.InputError, match="another sweep took over"):
                first.append(store.read_rows(original))
    assert store.read_rows(first.path) == []
