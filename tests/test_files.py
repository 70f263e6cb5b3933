import csv
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import pbsnumba as pbs

MAP = "type octile\nheight 3\nwidth 4\nmap\n..@.\n.GT.\nS...\n"
YARD = (
    "locs: 2\ncranes: 2\nboxes: 2\npiles: 2\nrobots: 1\n\n"
    "location 0\nadjacent: 0 2\ncranes: 1\npiles: 1\n\nlocation 1\nadjacent: 3 0\ncranes: 1\npiles: 0\n\n"
    "pile 1\n0 1\n\ncontainer 1 1\n"
)
# A domain, a file's name and text, and its problems' optimal costs.
CLEAN = [
    ("pancake", "a.in", "4\n2 0 3 1\n", [4]),
    ("pancake", "a.txt", "3 2 1\n1 3 2\n", [1, 3]),
    ("grid", "a.in", "map: maps/city.map\nstart: 0,0\ngoals: 3,0\n", [7]),
    ("grid", "a.scen", "version 1\n0 old/city.map 4 3 0 0 1 1 1.41\n0 old/city.map 4 3 0 2 3 2 3\n", [2**0.5, 3]),
    ("vacuum", "a.in", "4 2\n\nV#*.\n._.*\n", [8]),
    ("vacuum", "a.in", "4 3\nBoard:\n@# *\n    \n*#  \n", [9]),
    ("dockyard", "a.in", YARD, [18]),
    ("tiles", "a.txt", "1 2 0 3 4 5 6 7 8\n3 1 2 0 4 5 6 7 8\n", [2, 1]),
    ("tiles", "a.txt", "9 1 2 0 3 4 5 6 7 8\n10 3 1 2 0 4 5 6 7 8\n", [2, 1]),
    ("tiles", "a.txt", "1 2 0\n3 4 5\n", [2]),
    ("tiles", "a.in", "3\n\n1\n0\n2\n3\n\n1\n3\n2\n0\n", [1]),
    ("tiles", "a.in", "3 2\n1 2 3 4 0 5\n1 2 3 4 5 0\n", [1]),
    ("tree", "a.txt", "1 20 1\n20\n", [22, 20]),
]
AS_SAVED = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "no last newline": lambda text: text.rstrip("\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "tabs": lambda text: re.sub(r"(?<=\w) (?=\w)", "\t", text),
    "commas": lambda text: re.sub(r"(?<=\w) (?=\w)", ",", text),
    "header": lambda text: "first,second\n" + text,
    "Excel's hint": lambda text: "sep=;\nfirst;second\n" + re.sub(r"(?<=\w) (?=\w)", ";", text),
    "titles": lambda text: "My problems\n-----------\nExported on 2024-01-31,,\n\n" + text,
    "comment": lambda text: "# 3 of 10, seed 1 2\n" + text,
}


def costs_in(domain, path, **options):
    return pbs.solve_many(pbs.read(domain, path, **options)).cost.tolist()


@pytest.mark.parametrize("habit", AS_SAVED)
@pytest.mark.parametrize(("domain", "name", "text", "costs"), CLEAN)
def test_files_as_people_save_them(tmp_path, habit, domain, name, text, costs):
    (tmp_path / "city.map").write_bytes(AS_SAVED[habit](MAP).encode())
    (tmp_path / name).write_bytes(AS_SAVED[habit](text).encode())
    assert costs_in(domain, tmp_path / name) == pytest.approx(costs)


@pytest.mark.parametrize(
    ("text", "stacks"),
    [
        ("id,permutation,optimal\n0,1 0 2,1\n1,2 1 0,1\n", [[1, 0, 2], [2, 1, 0]]),
        ("optimal;permutation;id;note\n3;1 0 2;;checked\n", [[1, 0, 2]]),
        ("note,p2,p1,p3\nfine,0,1,2\n", [[1, 0, 2]]),
        ("id a b c\n7 1 0 2\n", [[1, 0, 2]]),
        ('Stack\n"2 1 3"\n', [[1, 0, 2]]),
        ("3\n1\n0\n2\n2\n1 0\n", [[1, 0, 2], [1, 0]]),
        ("1.0e+00 0.0e+00\n", [[1, 0]]),
        ("1\n0\n", [[0]]),
        ("Problem set\n0 2 1 3\n2 0 1 3\n", [[0, 2, 1, 3], [2, 0, 1, 3]]),
        ("Problem cakes\n1 1 0 2\n", [[1, 0, 2]]),
        ("Stacks of equal length\n2 0 1\n", [[2, 0, 1]]),
        ("Index of problems\n1 2 0\n", [[1, 2, 0]]),
        ("# optimal cost\n1 0 2\n", [[1, 0, 2]]),
        ("Pancakes\nid,stack\n7,1 0 2\n", [[1, 0, 2]]),
        ("id stack\n7 2,0,1\n", [[2, 0, 1]]),
        ("id stack optimal\n7 [2, 0, 1] 2\n", [[2, 0, 1]]),
        ("Table 1,,\nsep=,\nid,stack,optimal\n1,1 0 2,1\n", [[1, 0, 2]]),
        ("id,stack,optimal\n1,2 0 1 3\n", [[2, 0, 1, 3]]),
        ("stack,optimal\n1 0 2,1\n1 0 2\n", [[1, 0, 2]] * 2),
        ("id,a,b,c\n,0,2,1\n", [[0, 2, 1]]),
        ("id stack optimal\n7 1 0 2 1\n", [[1, 0, 2]]),
        ("pancakes,stack\n1,1 0 2\n", [[1, 0, 2]]),
        ('note,stack\n"easy, really","[1, 0, 2]"\n', [[1, 0, 2]]),
        ("id,stack\n#1,1 0 2\n# 2,0 1 2\nrun #3,2 1 0 # last\n", [[1, 0, 2], [2, 1, 0]]),
        ("# id,p0,p1,p2\n7,1,0,2\n", [[1, 0, 2]]),
        (",0,1,2\n0,1,0,2\n1,2,1,0\n", [[1, 0, 2], [2, 1, 0]]),
        ("0,1,2,optimal\n1,0,2,1\n", [[1, 0, 2]]),
        ("a,b,c\n0,1,2\n1,0,2\n", [[0, 1, 2], [1, 0, 2]]),
        ("0 1 2\n1 0 2 # one flip\n", [[0, 1, 2], [1, 0, 2]]),
    ],
)
def test_forms_of_a_pancake_file(tmp_path, text, stacks):
    (tmp_path / "a").write_text(text)
    assert [problem.start.tolist() for problem in pbs.read("pancake", tmp_path / "a")] == stacks


@pytest.mark.parametrize("text", ["Room 1\n3 2\n\nV.*\n...\n", "3 2\n\nV.*\n# .\n# end\n\n# 2 rows\n"])
def test_a_room_may_have_a_title_above_and_comments_below(tmp_path, text):
    (tmp_path / "a").write_text(text)
    assert costs_in("vacuum", tmp_path / "a") == [3]


def test_a_map_drawn_with_spaces_may_lose_its_trailing_ones(tmp_path):
    (tmp_path / "a").write_text("4 2\n\nV#*\n   *\n")
    assert costs_in("vacuum", tmp_path / "a") == [8]


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="needs /dev/fd")
@pytest.mark.parametrize(("domain", "name", "text", "costs"), [case for case in CLEAN if case[0] != "grid"])
def test_a_file_is_read_once_so_a_pipe_will_do(domain, name, text, costs):
    reader, writer = os.pipe()
    os.write(writer, text.encode())
    os.close(writer)
    assert costs_in(domain, f"/dev/fd/{reader}") == costs
    os.close(reader)


def test_water_connects_only_to_water(tmp_path):
    (tmp_path / "a.map").write_text("type octile\nheight 2\nwidth 4\nmap\n.WW.\n.W.O\n")
    problems = pbs.grid(tmp_path / "a.map", 8).problems([(0, 0), (0, 0), (1, 1)], [(3, 0), (1, 0), (2, 0)])
    assert pbs.solve_many(problems).cost.tolist() == [np.inf, np.inf, 2]


def test_a_map_is_found_from_a_folder_above_and_held_once(tmp_path):
    (tmp_path / "my maps").mkdir()
    (tmp_path / "my maps/city.map").write_text(MAP)
    (tmp_path / "a/b").mkdir(parents=True)
    for number in 1, 2:
        (tmp_path / f"a/b/{number}.in").write_text("map: my maps\\city.map\nstart: 0,0\ngoals: 1,1")
    first, second = pbs.read("grid", tmp_path / "a/b")
    assert first.space is second.space
    assert costs_in("grid", tmp_path / "a/b", connectivity=8) == [2**0.5] * 2
    assert costs_in("grid", tmp_path / "a/b", map=[[1, 5], [5, 2]]) == [7] * 2


def test_a_folder_gives_its_numbered_files_in_numeric_order(tmp_path):
    for name in "10.in", "2.in", "1.in":
        (tmp_path / name).write_text("1 0")
    (tmp_path / "basic-statistics.in").write_text("not a problem")
    assert [problem.name for problem in pbs.read("pancake", tmp_path)] == ["1.in", "2.in", "10.in"]


def test_a_folder_of_folders_says_where_to_look(tmp_path):
    (tmp_path / "generated-40").mkdir()
    with pytest.raises(pbs.InputError, match="try a folder inside it: generated-40"):
        pbs.read("pancake", tmp_path)


@pytest.mark.parametrize(
    "problems",
    [
        pbs.generate("pancake", 11, size=7),
        pbs.generate("grid", 3, size=20),
        pbs.generate("grid", 3, size=20, connectivity=8),
        pbs.generate("grid", 3, map=[[0.1, np.inf], [1 / 3, 7]]),
        [*pbs.generate("vacuum", 3, size=(9, 6)), pbs.vacuum([[1, 1]], (0, 0), [(0, 0), (1, 0)])],
        [
            *pbs.generate("dockyard", 3, containers=4),
            pbs.dockyard([[0, 1 / 3], [2, 0]], [[1, 0], []], [1, None], cranes=[2, 0], pile_locations=[0, 0]),
        ],
    ],
    ids=lambda problems: problems[0].domain,
)
def test_what_is_written_reads_back(tmp_path, problems):
    pbs.write(problems, tmp_path / "new")
    again = pbs.read(problems[0].domain, tmp_path / "new")
    assert again == problems
    assert list(pbs.solve_many(again)) == list(pbs.solve_many(problems))
    with pytest.raises(pbs.InputError, match="already holds problems"):
        pbs.write(problems[:1], tmp_path / "new")


@pytest.mark.parametrize(
    ("domain", "text", "line", "cause"),
    [
        ("pancake", "", 1, "empty"),
        ("pancake", "hello\n", 1, "expected data"),
        ("pancake", "0 1 2\n\n1 0\n", 3, "has 2 pancakes, but line 1 has 3"),
        ("pancake", "4\n0 1 2\n", 2, "expected 4 pancakes"),
        ("pancake", "3\n0 1 1\n", 2, "pancake 1 is repeated"),
        ("pancake", "2 O 1\n0 1 2\n", 1, "expected a number, not 'O'"),
        ("pancake", "0 1\nskip me\n1 0\n", 2, "expected a number"),
        ("pancake", "99999999999\n0 1\n", 1, "from 1 to 255"),
        ("pancake", "0 " * 5000, 1, "more than 1,000 values"),
        ("pancake", b"0 1\n\xff\xfe", 2, "not UTF-8"),
        ("grid", "map: city.map\nstart: 2,0\ngoals: 0,0", 2, "on a wall; swapping x and y would fit"),
        ("grid", "map: city.map\nstart: 0,0\ngoals: 9,9", 3, "off the 4 × 3 map"),
        ("grid", "map: city.map\nstart: 0,0\ngoals: 1,1 3", 3, "expected 'x y'"),
        ("grid", "map: city.map\nstart: 0,0", 2, "no 'goal:' line"),
        ("grid", "map: lost.map\nstart: 0,0\ngoals: 1,1", 1, "cannot find the map 'lost.map'"),
        ("grid", "version 2\n", 1, "version 1"),
        ("grid", "version 1\n0 city.map 4 3 0 0 1 1\n", 2, "the row has 8 values"),
        ("grid", "version 1\n0 city.map 4 3 0 0 1 1 1,41\n", 2, "the row has 10 values"),
        ("grid", "version 1\n0 city.map 3 4 0 0 1 1 2\n", 2, "the map is 4 × 3; the width comes first"),
        ("grid", "version 1\n0 city.map 4 3 0 0 1 1 2\n0 city.map 5 3 0 0 1 1 2\n", 3, "another size than line 2"),
        ("grid", "version 1\n0 city.map 99999 99999 0 0 1 1 2\n", 2, "past the limit"),
        ("grid", "version 1\n0 city.map 0 0 1 1 2\n", 2, "the row has 7 values"),
        ("grid", "0 city.map 0 0 1 1 1,41\n", 1, "the row has 8 values"),
        ("grid", "heuristc: landmarks\nmap: city.map\nstart: 0,0\ngoals: 1,1", 1, "did you mean 'heuristic:'"),
        ("grid", "map: city.map\nstart: 0,0\ngoals: 1,1\nheuristic: best", 4, "unknown heuristic 'best'"),
        ("pancake", "cots: heavy\n1 0\n", 1, "did you mean 'cost:'"),
        ("pancake", "1 0\ncost: light\n", 2, "unknown cost 'light'"),
        ("pancake", "1 0\ncost: heavy\ncost: unit\n", 3, "given twice"),
        ("pancake", "cost: heavy\n", 1, "holds no problem"),
        ("pancake", "2-0-1\n1 0 2\n", 1, "expected a number"),
        ("pancake", "nan,nan\n1,0\n", 1, "expected a number"),
        ("pancake", "2,0,1,#REF!\n", 1, "expected a number"),
        ("pancake", "#N/A,#N/A\n1,0\n", 1, "expected a number"),
        ("pancake", "id,stack,note\n1,2,0,1,3\n", 2, "5 cells, but the header has 3"),
        ("pancake", "p0,p1,p2\n1,0,\n", 2, "nothing in the column 'p2'"),
        ("pancake", "100 random stacks\n1 0\n", 1, "begin it with #"),
        ("pancake", "id,p0,p1,p2,optimal\n1,1,0\n", 2, "3 cells, but the header has 5"),
        ("pancake", "Problem set\n0 2 1 3\n", 1, "could be a title, or name a column"),
        ("pancake", "top middle bottom optimal\n2 0 1 3\n", 1, "could be a title, or name a column"),
        ("tree", "2O\n1 20\n", 1, "expected a number"),
        ("vacuum", "3 2\n###\nV.*\n...\n", 2, "looks like a row"),
        ("grid", MAP, 1, "a map holds no problems"),
        ("vacuum", "3 2\n\nV.*\n..\n", 4, "the row has 2 cells, but the width is 3"),
        ("vacuum", "3 2\n\nV.*\n", 1, "1 rows, but the height is 2"),
        ("vacuum", "3 1\n\nV.*\n...\n", 4, "2 rows, but the height is 1"),
        ("vacuum", "3 1\n\nV.*\n#.#\n", 4, "2 rows, but the height is 1"),
        ("vacuum", "3 1\n\nV?*\n", 3, "unknown symbol '?' at x = 1"),
        ("vacuum", "3 1\n\n..*\n", 1, "one robot"),
        ("vacuum", "3 2\n\nV.*\n..V\n", 4, "it has 2"),
        ("vacuum", "999999 999999\n\nV*\n", 1, "past the limit"),
        ("dockyard", YARD.replace("robots: 1", "robots: 2"), 5, "robots must be"),
        ("dockyard", YARD.replace("locs: 2", "locs: 2000000000"), 1, "from 1 to 64"),
        ("dockyard", YARD.replace("3 0", "3"), 13, "1 distances, but there are 2"),
        ("dockyard", YARD.replace("3 0", "-3 0"), 13, "distance must be"),
        ("dockyard", YARD.replace("\n0 1\n", "\n0 0\n"), 18, "container 0 in a pile is repeated"),
        ("dockyard", YARD.replace("\n0 1\n", "\n0\n"), 3, "container 1 is in no pile"),
        ("dockyard", YARD.replace("container 1 1", "container 1 2"), 20, "goal location"),
        ("dockyard", YARD.replace("container 1 1", "contaner 1 1"), 20, "did you mean container"),
        ("dockyard", YARD.replace("cranes: 2", "cranes: 3"), 2, "have 2 cranes, not 3"),
    ],
)
def test_a_bad_file_is_refused_by_file_line_and_cause(command, tmp_path, domain, text, line, cause):
    (tmp_path / "city.map").write_text(MAP)
    (tmp_path / "bad.in").write_bytes(text if isinstance(text, bytes) else text.encode())
    status, output, error = command("solve", domain, "bad.in")
    assert (status, output) == (2, "")
    assert error.startswith(f"pbsnumba: error: bad.in, line {line}: ")
    assert cause in error


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (MAP.replace(".GT.", ".GT"), "line 6: the row has 3 cells"),
        (MAP.replace("S...\n", ""), "line 4: the map has 2 rows"),
        (MAP.replace("G", "é"), "line 6: unknown symbol"),
        (MAP.replace("height 3", "height 1000000").replace("width 4", "width 1000000"), "line 4: .*past the limit"),
        ("type octile\nheight 3\n", "line 2: the file ends"),
    ],
)
def test_a_bad_map_is_refused(tmp_path, text, cause):
    (tmp_path / "a.map").write_bytes(text.encode())
    with pytest.raises(pbs.InputError, match=f"a.map, {cause}"):
        pbs.grid(tmp_path / "a.map")


def test_an_array_file_is_never_unpickled(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[{}]], object))
    with pytest.raises(pbs.InputError, match="not a readable array"):
        pbs.grid(tmp_path / "a.npy")


@pytest.mark.parametrize(("domain", "name", "text", "costs"), CLEAN)
def test_any_damage_gives_problems_or_a_clear_error(tmp_path, domain, name, text, costs):
    (tmp_path / "city.map").write_text(MAP)
    random, pieces, refused = np.random.default_rng(0), [*"0129 ,:\n-.#*\0", "", "", "1e999", "9" * 30], 0
    for _ in range(300):
        letters = list(text)
        for place in random.integers(len(text), size=random.integers(1, 4)):
            letters[place] = pieces[random.integers(len(pieces))]
        (tmp_path / name).write_text("".join(letters))
        try:
            problems = pbs.read(domain, tmp_path / name)
        except pbs.InputError as error:
            assert re.search(r", line \d+: ", str(error))
            refused += 1
        else:
            for problem, result in zip(problems, pbs.solve_many(problems), strict=True):
                assert result.status == "unsolvable" or problem.replay(result.moves) == result.cost
    assert refused > 100


@pytest.mark.parametrize("domain", ["pancake", "tiles"])
@pytest.mark.parametrize("above", ["", "My problems\n"])
def test_a_first_row_that_counts_up_is_ambiguous(command, tmp_path, domain, above):
    (tmp_path / "a.csv").write_text(f"{above}0,1,2,3\n1,0,2,3\n")
    status, _, error = command("solve", domain, "a.csv")
    assert status == 2
    assert "--header false or --header true" in error
    assert costs_in(domain, "a.csv", header=True) == [1]
    assert costs_in(domain, "a.csv", header=False) == [0, 1]
    assert command("solve", domain, "a.csv", "--header", "true", "--json")[1].count('"cost": 1') == 1


def test_any_table_gives_its_stacks(tmp_path):
    random = np.random.default_rng(0)
    for _ in range(200):
        stacks = [random.permutation(5).tolist() for _ in range(random.integers(1, 4))]
        extras = random.permutation(["id", "note", "optimal"])[: random.integers(4)].tolist()
        columns = {name: random.choice(["3", "", "a, b; c", "1 0"], len(stacks)) for name in extras}
        if random.random() < 0.5:
            columns["stack"] = [random.choice([" ", ", "]).join(map(str, stack)) for stack in stacks]
        else:
            columns |= {f"p{place}": cakes for place, cakes in enumerate(zip(*stacks, strict=True))}
        names = random.permutation(list(columns)).tolist()
        with (tmp_path / "a.csv").open("w", newline="") as file:
            file.write(random.choice(["", "Table 2\n", "Pancakes\n\n", "# made by hand\n"]))
            writer = csv.writer(file, delimiter=random.choice([*",;\t"]), quoting=int(random.integers(2)))
            writer.writerows([names, *zip(*map(columns.get, names), strict=True)])
        assert [problem.start.tolist() for problem in pbs.read("pancake", tmp_path / "a.csv")] == stacks


@pytest.mark.parametrize("text", ["0 city.map 0 0 3 0 6.41\n", "version 0\n0\tcity.map\t0\t0\t3\t0\t6.41\n"])
def test_a_scenario_of_version_0(tmp_path, text):
    (tmp_path / "city.map").write_text(MAP)
    (tmp_path / "a.scen").write_text(text)
    assert costs_in("grid", tmp_path / "a.scen") == pytest.approx([5 + 2**0.5])


def test_a_scenario_scales_its_map(tmp_path):
    (tmp_path / "city.map").write_text(MAP)
    (tmp_path / "a.scen").write_text("version 1\n0 city.map 8 4 0 0 7 0 12\n")
    drawn = [[cell == "." for cell in row] for row in ("....@@..", "....@@..", "....@@..", "........")]
    assert pbs.read("grid", tmp_path / "a.scen") == [pbs.grid(drawn, 8).problem((0, 0), (7, 0))]
    with pytest.raises(pbs.InputError, match=r"line 2: .* the map is 2 × 2"):
        pbs.read("grid", tmp_path / "a.scen", map=np.ones((2, 2)))


def test_a_scenario_refuses_another_map_of_another_size(tmp_path):
    for name in "city.map", "town.map":
        (tmp_path / name).write_text(MAP)
    (tmp_path / "a.scen").write_text("version 1\n0 city.map 2 2 0 0 0 1 1\n")
    with pytest.raises(pbs.InputError, match=r"line 2: .* map of 2 × 2, but the map is 4 × 3"):
        pbs.read("grid", tmp_path / "a.scen")
    (tmp_path / "a.scen").write_text("version 1\n0 old/city.map 8 6 0 0 0 1 1\n")
    assert costs_in("grid", tmp_path / "a.scen", map=tmp_path / "city.map") == [1]
    with pytest.raises(pbs.InputError, match=r"line 2: .* map of 8 × 6, but the map is 4 × 3"):
        pbs.read("grid", tmp_path / "a.scen", map=tmp_path / "town.map")


@pytest.mark.parametrize(
    ("scenarios", "maps"),
    [("scenarios/cities", "maps/cities"), ("scenarios/mapf/scen-even", "maps/mapf"), ("scen-even", "mapf-map")],
)
def test_a_map_is_found_in_the_benchmarks_folders(tmp_path, scenarios, maps):
    for folder in scenarios, maps:
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / maps / "city.map").write_text(MAP)
    (tmp_path / scenarios / "a.scen").write_text("version 1\n0 city.map 4 3 0 0 3 0 6.41\n")
    assert costs_in("grid", tmp_path / scenarios) == pytest.approx([5 + 2**0.5])
    shutil.copytree(tmp_path / Path(maps).parts[0], tmp_path / "other-maps")
    with pytest.raises(pbs.InputError, match="the map could be"):
        pbs.read("grid", tmp_path / scenarios)
