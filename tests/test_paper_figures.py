"""The figures and tables of a paper, against pandas, SciPy, `improve` and pdfLaTeX."""

import itertools
import json
import math
import shutil
import subprocess
import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas
import pytest
from scipy import stats

import pbsnumba as pbs
from pbsnumba.lab import incumbents, store
from pbsnumba.lab.intervals import mean_with_interval
from pbsnumba.lab.tables import as_csv

STORED = Path(__file__).parent / "stored/results-2.csv"
USUAL = {"set": "set", "status": "solved", "cost": 10, "lower_bound": 5, "seconds": 1, "expanded": 1}
AT_LIMIT = {"status": "expansion-limit", "cost": math.inf}


def report_of(folder, runs):
    """`runs` maps a setting to the cells of its run on each problem."""
    rows = [
        USUAL | {"setting": setting, "problem": problem, "format_version": 2} | cells
        for setting, outcomes in runs.items()
        for problem, cells in enumerate(outcomes)
    ]
    text = as_csv(store.COLUMNS, [[row.get(name, "") for name in store.COLUMNS] for row in rows])
    (folder / "results.csv").write_text(text, "utf-8", newline="")
    return pbs.report(folder)


def table_of(report, title):
    (table,) = (table for table in report.tables if title in table.title)
    return table


def line_of(ax, label):
    (line,) = (line for line in ax.lines if line.get_label() == label)
    return line


def note_of(figure):
    return " ".join(figure.subfigs[0].get_supxlabel().split())


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    """Six algorithms at four bounds. Each fails on some of the six first problems, and the last nearly everywhere."""
    random, folder = np.random.default_rng(1), tmp_path_factory.mktemp("grid")

    def run(problem, epsilon, fails):
        expanded = int(random.lognormal(8, 1))
        cells = {"epsilon": epsilon, "expanded": expanded, "seconds": expanded / 7e5, "published_cost": 20 + problem}
        return cells | (AT_LIMIT if fails else {"cost": 20 + problem + random.integers(3)})

    runs = {
        f"{name} epsilon={epsilon}": [run(each, epsilon, each == place) for each in range(40)]
        for place, name in enumerate("abcdef")
        for epsilon in (2, 0.5, 1, 1.5)
    }
    runs["f epsilon=0.5"] = [run(each, 0.5, each < 37) for each in range(40)]
    report, frame = report_of(folder, runs), pandas.read_csv(folder / "results.csv")
    frame = frame.assign(name=frame.setting.str[0], ratio=frame.cost / frame.published_cost)
    return report, frame[(frame.problem >= 6) & (frame.setting != "f epsilon=0.5")]


def test_work_by_bound_averages_the_common_problems(grid):
    report, common = grid
    figure = report.work_by_bound()
    for ax, measure in zip(figure.axes, ("expanded", "seconds"), strict=False):
        for name, means in common.pivot_table(measure, "name", "epsilon").iterrows():
            assert line_of(ax, name).get_ydata() == pytest.approx(means.tolist(), nan_ok=True)
            assert line_of(ax, name).get_xdata() == pytest.approx([1.5, 2, 2.5, 3], abs=0.1)
    assert line_of(figure.axes[2], "f").get_ydata().tolist() == [3, 39, 39, 39]
    assert "34 of 40 problems" in note_of(figure)
    values = common[common.setting == "a epsilon=0.5"].expanded
    wanted = stats.bootstrap((values,), np.mean, method="percentile", rng=1).confidence_interval
    assert figure.axes[0].collections[0].get_segments()[0][:, 1] == pytest.approx(wanted, rel=0.03)


def test_cost_by_work_is_over_the_published_costs(grid):
    report, common = grid
    figure, means = report.cost_by_work(), common.groupby(["name", "epsilon"])[["expanded", "ratio"]].mean()
    for name in "abcdef":
        assert line_of(figure.axes[0], name).get_xydata() == pytest.approx(means.loc[name].to_numpy())
    assert "over the published optimal cost." in note_of(figure)


def test_the_table_of_algorithm_by_epsilon(grid):
    report, common = grid
    table, means = table_of(report, "mean expansions"), common.pivot_table("expanded", "name", "epsilon")
    assert table.header == ["algorithm", "ε = 0.5", "ε = 1", "ε = 1.5", "ε = 2"]
    assert table.rows[0] == ["a", *(f"{mean:,.0f} (39)" for mean in means.loc["a"])]
    assert table.rows[5][:2] == ["f", "- (3)"]


def test_colour_follows_the_algorithm_and_style_the_setting(grid):
    report, _ = grid
    cactus, by_bound = report.cactus(), report.work_by_bound()
    looks = {tuple(line.get_label().split()): (line.get_color(), line.get_marker()) for line in cactus.axes[0].lines}
    assert len(set(looks.values())) == 24
    for (name, epsilon), look in looks.items():
        assert look == (line_of(by_bound.axes[0], name).get_color(), looks["a", epsilon][1])
    assert len(cactus.axes[1].get_legend().get_texts()) == 10


def test_an_interval_does_not_depend_on_the_other_columns():
    values = np.random.default_rng(0).exponential(size=(3000, 2))  # enough for several batches
    for column, found in zip(values.T, np.transpose(mean_with_interval(values)), strict=True):
        assert found[1:] == pytest.approx(stats.norm.interval(0.95, column.mean(), stats.sem(column)), abs=0.004)


def test_a_limit_on_expansions_adds_no_penalty_to_a_mean_time(tmp_path):
    slow = [{"seconds": 0.05, "time_limit": 10}] * 3 + [AT_LIMIT | {"seconds": 0.078}]
    report = report_of(tmp_path, {"slow": slow, "quick": [{"seconds": each} for each in (0.01, 0.01, 0.01, 0.5)]})
    times = table_of(report, "time in seconds")
    first, second = (dict(zip(times.header, row, strict=True)) for row in times.rows)
    assert [first[name] for name in ("mean", "mean spent", "penalised score")] == ["0.0500", "0.0570", "5.04"]
    assert second["mean"] == "0.0100"
    assert report.finished_speed_ups["set", "quick", "seconds"][:2] == (3, pytest.approx(5))


@pytest.mark.parametrize(
    ("published", "other", "ratio", "source"),
    [
        ("8", {}, "1.500", "the published optimal cost."),
        ("", {"lower_bound": 10}, "1.200", "the proved optimal cost."),
        ("", {}, "1.200", "the best-known cost."),
        ("11", {}, "1.200", "the best-known cost."),  # a run is cheaper
        ("4", {}, "1.200", "the best-known cost."),  # a run proves more
        ("9.61", {"cost": 9.6051, "lower_bound": 9.6051}, "1.249", "the published optimal cost."),
        ("9.61", {"cost": 9.58}, "1.253", "the best-known cost."),
    ],
)
def test_a_ratio_says_what_it_is_over(tmp_path, published, other, ratio, source):
    cells = {"published_cost": published, "epsilon": 2}
    report = report_of(tmp_path, {"one": [cells | {"cost": 12}], "other": [cells | other]})
    table = table_of(report, "cost ratio")
    assert table.rows[0] == ["one", ratio]
    assert table.note.endswith(source)
    assert ("not used" in report.tables[0].note) == (bool(published) and "published" not in source)


def test_published_costs_serve_only_the_cost_function_that_they_fit(tmp_path):
    unit = {"options": "cost=unit", "published_cost": 8, "epsilon": 1}
    heavy = unit | {"options": "cost=heavy", "cost": 40}
    report = report_of(tmp_path, {"unit": [unit, unit], "heavy": [heavy | {"lower_bound": 30}, heavy]})
    assert table_of(report, "cost ratio").rows == [["unit", "1.250"], ["heavy", "1.000"]]
    assert "not used for cost=heavy" in report.tables[0].note


def test_which_bound_a_setting_has(tmp_path):
    runs = {
        "astar": {"algorithm": "astar", "guarantee": "optimal"},
        "beam width=2": {"algorithm": "beam", "guarantee": "optimal"},
        "wastar weight=1.1": {"algorithm": "wastar", "weight": 1.1},
        "wastar epsilon=0.1": {"algorithm": "wastar", "epsilon": 0.1},
        "awastar weight=3": {"algorithm": "awastar", "weight": 3, "guarantee": "optimal"},
        "auto epsilon=0.1 delta=0.2": {"epsilon": 0.1, "guarantee": "probable"},
    }
    table = table_of(report_of(tmp_path, {name: [cells] for name, cells in runs.items()}), "mean expansions")
    assert [(name, table.header[1 + cells.index("1.00")]) for name, *cells in table.rows] == [
        ("astar", "ε = 0"),
        ("beam width=2", "no bound"),
        ("wastar", "ε = 0.1"),
        ("wastar epsilon=0.1", "ε = 0.1"),
        ("awastar weight=3", "ε = 0"),
        ("auto delta=0.2 (probable)", "ε = 0.1"),
    ]


def test_a_sweep_stores_the_incumbents_that_improve_yields(tmp_path, command):
    problems, limit = pbs.generate("pancake", 8, size=20), 30
    runs = [{"algorithm": "apts", "expansion_limit": limit}, {"algorithm": "wastar", "epsilon": 0.5}]
    pbs.run({"problems": problems, "runs": runs}, tmp_path, threads=1)
    steps = [list(pbs.improve(problem, "apts", expansion_limit=limit)) for problem in problems]
    frame = pandas.read_csv(tmp_path / "results.csv")
    assert frame.incumbents[1::2].isna().all()
    assert max(map(len, steps)) > 1
    for row, wanted in zip(frame[::2].itertuples(), steps, strict=True):
        found = json.loads(row.incumbents)
        assert [each[:2] for each in found] == [[step.cost, step.expanded] for step in wanted[:-1]]
        assert all(0 < seconds <= row.seconds for *_, seconds in found)

    best = frame.groupby("problem").cost.min()
    (line,) = pbs.report(tmp_path).anytime().axes[0].lines
    for work, quality in line.get_xydata():
        costs = [min((step.cost for step in each if step.expanded <= work), default=math.inf) for each in steps]
        assert quality == pytest.approx((best / costs).mean())

    assert command("report", ".", "-o", "paper")[0] == 0
    for name in "work-by-bound", "cost-by-work", "anytime", "cactus", "scatter":
        assert Path(f"paper/{name}.png").read_bytes().startswith(b"\x89PNG")
        assert b"/FontFile2" in Path(f"paper/{name}.pdf").read_bytes()  # TrueType, not Type 3
    assert Path("paper/report-by-epsilon.tex").read_text().count(r"\begin{table}") == 3


def test_a_profile_counts_a_problem_with_no_solution_as_zero(tmp_path):
    runs = [
        {"incumbents": "[[20,10,0.1]]", "expanded": 100},
        AT_LIMIT | {"incumbents": "[]", "expanded": 200},
        {"status": "error", "cost": "", "expanded": "", "seconds": "", "lower_bound": ""},
        {"expanded": 50},
        {"status": "unsolvable", "cost": math.inf, "lower_bound": math.inf, "incumbents": "[]"},
    ]
    figure = report_of(tmp_path, {"apts": runs}).anytime()
    assert list(dict.fromkeys(figure.axes[0].lines[0].get_ydata())) == [0, 0.5 / 4, 1.5 / 4, 2 / 4]
    assert "the 4 problems not proved unsolvable" in note_of(figure)
    assert "1 were stored without incumbents" in note_of(figure)


def test_many_incumbents_fit_a_spreadsheets_cell():
    outcomes = np.rec.fromarrays([1e9 / np.arange(1, 9001), np.arange(9000) * 10**8, np.arange(9000) / 7e5])
    outcomes.dtype.names = incumbents.FIELDS
    cell = incumbents.as_cell(outcomes)
    assert len(cell) < 2**15
    assert incumbents.from_cell(cell)[[0, -1]].tolist() == [list(outcomes[place]) for place in (0, -1)]


def test_a_figure_that_does_not_apply_says_why(tmp_path):
    report = report_of(tmp_path, {"greedy": [{}]})
    with pytest.raises(pbs.InputError, match="no setting has a suboptimality bound"):
        report.work_by_bound()
    with pytest.raises(pbs.InputError, match="no run has stored incumbents"):
        report.anytime()


@pytest.mark.filterwarnings("error")
def test_figures_of_odd_names_and_no_finished_run(tmp_path):
    cells = AT_LIMIT | {"set": r"$\frac{$", "epsilon": 1, "incumbents": "[]"}
    report = report_of(tmp_path, {r"_a$\b$ 探": [cells]})
    for draw in report.cost_by_work, report.anytime, report.work_by_bound:
        (figure := draw()).draw_without_rendering()
    assert [text.get_text() for text in report.anytime().axes[-1].get_legend().get_texts()] == [r"_a\$\b\$ \u63a2"]
    assert "No run finished" in note_of(figure)


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex and pdftotext")
def test_the_latex_compiles_and_shows_the_names(tmp_path):
    legible = [r"[a]%&#{}\input<|>", "*b--c", "ε≤δ", "Gödel", 'd"e']
    others = ["_$~^ !` ^^M", "探🙂ą\x1b\u0301"]
    others += map("".join, itertools.batched(map(chr, [*range(0xA1, 0x180), *range(0x391, 0x3F6)]), 4, strict=False))
    report = report_of(tmp_path, {name: [{"epsilon": 0.5, "set": others[0]}] * 2 for name in others + legible})
    (tmp_path / "paper.tex").write_text(report.latex(standalone=True), "ascii")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    compiled = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert compiled.returncode == 0, compiled.stdout
    text = subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=tmp_path, encoding="utf-8")
    text = unicodedata.normalize("NFC", text).replace(" ", "")
    assert [name for name in [*legible, "ε=0.5", "[U+63A2]"] if name not in text] == []


@pytest.mark.parametrize(
    ("domain", "text", "names"),
    [
        ("pancake", "id,stack,optimal\n=7,1 0 2,1\nb_2,2 1 0,?\n", ["=7", "b_2"]),
        ("pancake", ",stack,id\n0,1 0 2,79\n1,2 1 0,12\n", ["79", "12"]),
        ("pancake", "1 0 2\n2 1 0\n", ["a.txt:1", "a.txt:2"]),
        ("tiles", "id,t0,t1,t2,t3\n79,1,0,2,3\n12,0,1,2,3\n", ["79", "12"]),
        ("tiles", "79 1 0 2 3 4 5 6 7 8\n12 0 1 2 3 4 5 6 7 8\n", ["79", "12"]),
        ("rubik", "79 R U\nF2\n", ["79", "a.txt:2"]),
        ("rubik", "name,scramble\nfirst,R U\nsecond,F2\n", ["first", "second"]),
    ],
)
def test_problems_keep_their_files_ids(tmp_path, domain, text, names):
    paths, options = [tmp_path / "a.txt", tmp_path / "b.txt"], {"heuristic": "pdb-small"} if domain == "rubik" else {}
    for path in paths:
        path.write_text(text)
    assert [problem.name for problem in pbs.read(domain, paths[0], **options)] == names
    assert len({problem.name for problem in pbs.read(domain, paths, **options)}) == 4


def test_results_of_format_version_1_are_resumed(tmp_path):
    (tmp_path / "stacks.csv").write_text("id,stack,optimal\n=7,1 0 2,1\nb_2,2 1 0,?\n9,0 2 1,3\n")
    sweep = {"problems": {"domain": "pancake", "path": tmp_path / "stacks.csv"}, "runs": {"algorithm": "astar"}}
    path = pbs.run(sweep, tmp_path, threads=1).path
    new = pandas.read_csv(path, dtype=str, keep_default_na=False)
    assert new[["problem", "published_cost"]].to_numpy().tolist() == [["'=7", "1"], ["b_2", ""], ["9", "3"]]
    old = new.drop(columns=["published_cost", "incumbents"]).assign(format_version=1, problem=["x", "y", "z"])[:2]
    assert list(old) == list(pandas.read_csv(STORED.with_name("results-1.csv")))
    pandas.concat([old, pandas.DataFrame([{"host": "a note"}])]).to_csv(path, index=False)
    assert pbs.run(sweep, tmp_path, threads=1).reused == 2
    resumed = pandas.read_csv(path, dtype=str, keep_default_na=False)
    assert resumed[:2].equals(new[:2])
    assert resumed.status.tolist() == ["solved"] * 3 + [""]
    assert resumed.host[3] == "a note"


def test_results_of_format_version_2_open():
    report, frame = pbs.report(STORED), pandas.read_csv(STORED)
    assert report.sets[0].problems == ["79", "12", "hard"]
    ratios = (frame.cost / frame.published_cost).groupby(frame.setting, sort=False).mean()
    assert [row[-2] for row in report.tables[0].rows] == [f"{ratio:.3f}" for ratio in ratios]
    assert report.anytime().axes[0].lines[0].get_ydata()[[0, -1]].tolist() == [0, 1]


def test_a_published_cost_is_not_lent_to_another_cost_function(tmp_path):
    runs = {"unit": [{"options": "cost=unit", "published_cost": 8}], "heavy": [{"options": "cost=heavy"}]}
    assert [row[-1] for row in report_of(tmp_path, runs).tables[0].rows] == ["1.250", "2.000"]


def test_distinct_names_stay_distinct_and_read_back(tmp_path):
    names = ["7", "7", "7 (2)", "7 ", "=x", "'=x", "''=x", "'x"]
    problems = [replace(pbs.pancake([1, 0]), name=name) for name in names]
    pbs.run({"problems": problems, "runs": {"algorithm": "astar"}}, tmp_path, threads=1)
    assert pbs.report(tmp_path).sets[0].problems == ["7", "7 (3)", "7 (2)", "7 (4)", *names[4:]]


def test_solutions_at_a_limit_count_and_settings_with_no_mean_are_left_out(tmp_path):
    apts = {"algorithm": "apts", "guarantee": "optimal", "cost": 5}
    anytime = [apts, apts | AT_LIMIT | {"cost": 15}, apts | AT_LIMIT]
    report = report_of(tmp_path, {"wastar": [{"epsilon": 1}] * 3, "apts": anytime})
    coverage, by_epsilon = report.tables[0], table_of(report, "mean expansions")
    assert coverage.header[-3:] == ["with a solution", "mean ratio", "worst ratio"]
    assert coverage.rows[1] == ["apts", "1", "2", "2", "2.000", "3.000"]
    assert (by_epsilon.header, by_epsilon.rows) == (["algorithm", "ε = 1"], [["wastar", "1.00"]])
    figure = report.work_by_bound()
    assert [text.get_text() for text in figure.axes[-1].get_legend().get_texts()] == ["wastar"]
    assert "left out" in by_epsilon.note
    assert "left out" in note_of(figure)


def test_a_report_of_some_settings_still_knows_every_run_s_costs(tmp_path, command):
    weak = [{"lower_bound": 8, "cost": 8}, AT_LIMIT]
    report_of(tmp_path, {"weak": weak, "w e=1": [{"epsilon": 1}] * 2, "w e=2": [{}] * 2, "[a]": [{}] * 2})
    report = pbs.report(tmp_path, settings="w *")
    assert report.tables[0].rows == [[name, "2", "1.625", "2.000"] for name in ("w e=1", "w e=2")]
    assert table_of(report, "mean cost ratio").rows[0][1] == "1.125"
    assert "all 2 problems" in report.tables[1].note
    assert pbs.report(tmp_path, "w e=2", settings=["[a]"]).sets[0].settings == ["w e=2", "[a]"]
    assert "no setting matches 'x*'" in command("report", ".", "--setting", "w *", "--setting", "x*")[2]
    for wrong in [], 3, [3]:
        with pytest.raises(pbs.InputError, match="settings must"):
            pbs.report(tmp_path, settings=wrong)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize(("layout", "packages"), [("onecolumn", ",graphicx"), ("twocolumn", ",graphicx"), ("", "")])
def test_the_latex_fits_the_line(tmp_path, layout, packages):
    runs = {f"wastar epsilon={each} heuristic=linear-conflict": [{"epsilon": each}, AT_LIMIT] for each in range(6)}
    preamble = rf"\documentclass[{layout}]{{article}}\usepackage{{booktabs{packages}}}\begin{{document}}"
    (tmp_path / "paper.tex").write_text(preamble + report_of(tmp_path, runs).latex() + r"\end{document}")
    command = ["pdflatex", "-draftmode", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    log = subprocess.check_output(command, cwd=tmp_path, text=True, errors="replace")
    assert (r"Overfull \hbox" in log) == (not packages)
