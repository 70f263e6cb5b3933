"""Titles, headers and columns: whatever could change a problem is read or refused."""

import pytest

import pbsnumba as pbs

SMALL = {"heuristic": "pdb-small"}
BOARD, LAST = "1 2 3 4 5 6 7 0 8", "1 2 3 4 5 6 7 8 0"
TWO_STACKS = [pbs.pancake([2, 1, 0]), pbs.pancake([1, 0, 2])]


@pytest.fixture
def read(tmp_path):
    def read_text(domain, text, **options):
        (tmp_path / "a.csv").write_text(text)
        return pbs.read(domain, tmp_path / "a.csv", **(SMALL if domain == "rubik" else {}), **options)

    return read_text


@pytest.mark.parametrize(
    "text", ["order\n2 1 0\n1 0 2", "a b c\n2 1 0\n1 0 2", 'order\n"[2, 1, 0]"\n"[1, 0, 2]"', "# order\n2,1,0\n1,0,2"]
)
def test_a_header_of_words_is_the_one_that_header_true_means(read, text):
    assert read("pancake", text, header=True) == TWO_STACKS


def test_header_true_keeps_the_first_board(read):
    assert len(read("tiles", "puzzle\n1 0 2 3\n2 1 0 3", header=True)) == 2


@pytest.mark.parametrize(
    "title",
    ["Pancakes, top first", '"Pancakes, top first",,', "Random pancakes", "Host: abc", "Costs: unit", "Heuristic: GAP"],
)
@pytest.mark.parametrize("rows", ["2 1 0\n1 0 2", "2,1,0\n1,0,2"])
def test_a_title_may_hold_a_columns_name(read, title, rows):
    assert read("pancake", f"{title}\n{rows}") == TWO_STACKS


@pytest.mark.parametrize("rows", ["1 0 2 3", "1 0\n2 3"])
def test_a_title_above_a_board(read, rows):
    assert read("tiles", f"Tiles, row by row\n{rows}") == [pbs.tiles([1, 0, 2, 3])]


@pytest.mark.parametrize("header", ["start,goal_state", "start,goal state", "board,target", "start_state,goal_state"])
def test_a_column_gives_the_goal(read, header):
    assert pbs.solve_many(read("tiles", f"{header}\n{BOARD},{LAST}")).cost.tolist() == [1]


@pytest.mark.parametrize("line", ["cost heavy", "cost,heavy", "Cost function: heavy", "Costs: Heavy"])
def test_a_stated_cost_counts(read, line):
    assert read("pancake", f"{line}\n2 0 1") == [pbs.pancake([2, 0, 1], cost="heavy")]


def test_an_option_settles_a_column_of_costs(read):
    assert read("pancake", "id,stack,cost\n1,2 0 1,heavy", cost="heavy") == [pbs.pancake([2, 0, 1], cost="heavy")]
    assert read("pancake", "id,stack,cost\n1,2 0 1,unit") == [pbs.pancake([2, 0, 1])]


@pytest.mark.parametrize(
    "text",
    [
        "id,stack,run1,run2,run3\n1,2 0 1 3,1,2,3",
        "size,p0,p1,p2,p3\n4,2,0,1,3",
        "stack,note\n2 0 1 3,0 1 2 3",
        "name, a, b, c, d\nfirst,2,0,1,3",
    ],
)
def test_columns_that_are_no_part_of_a_stack(read, text):
    assert read("pancake", text) == [pbs.pancake([2, 0, 1, 3])]


@pytest.mark.parametrize(
    "text",
    [
        "id,m1,m2,m3\n1,R,U,F",
        "m1,m2,m3\nR,U,F",
        "id,f1,f2,f3\n1,R,U,F",
        "m1,m2,m3,m4\nR,U,F,",
        "# f1,f2,f3\nR,U,F",
        "id,setup,solution\n1,R U F,F' U' R'",
        "Host: abc\nR U F",
    ],
)
def test_a_table_of_turns(read, text):
    assert read("rubik", text) == [pbs.rubik("R U F", **SMALL)]


@pytest.mark.parametrize("letter", "fs")
def test_a_table_of_facelets(read, letter):
    cube, header = pbs.rubik("R U F", **SMALL), ",".join(f"{letter}{place}" for place in range(54))
    for symbols in "URFDLB", "012345":
        assert read("rubik", f"{header}\n{','.join(symbols[face] for face in cube.start)}") == [cube]


@pytest.mark.parametrize(
    ("domain", "text", "cause"),
    [
        ("rubik", "easy,R2U2\nhard,F2R2U\nF", "line 1: 'easy' is not a turn.*id,scramble"),
        ("rubik", "easy,RU\nF", "line 1: 'easy' is not a turn"),
        ("rubik", "Scramble: RUR'U'\nR U", "line 1: .*begin it with #"),
        ("rubik", "Sune: RUR'URU2R'\nR U", "line 1: .*begin it with #"),
        ("rubik", "Sune: RUR'UQU2R'\nR U", "line 1: .*begin it with #"),
        ("rubik", "f1,f2,f3\nR,U,F", "line 1: .*turns, or the names of columns"),
        ("rubik", "id,setup,alg\n1,R U,U' R'", "line 2: .*name its column 'scramble'"),
        ("rubik", "id scramble solution\n1 R U U' R'", "line 2: the row has 5 cells"),
        ("rubik", "setup,alg\nR U,U' R'", "line 2: .*name its column 'scramble'"),
        ("rubik", "m1,m2,last\nR,U,F", "line 1: the column 'last' could be part"),
        ("tiles", f"start,end\n{BOARD},{LAST}", "line 1: the column 'end' holds a whole problem"),
        ("tiles", "board,g0,g1,g2,g3\n1 2 0 3,1,2,3,0", "line 1: the column 'g0'"),
        ("tiles", "Goal: blank first\n1 0 2 3", "line 1: .*begin it with #"),
        ("tiles", "board,cost\n1 0 2 3,sqrt", "line 2: .*cost: sqrt"),
        ("pancake", "stack,goal\n2 0 1,2 1 0", "line 1: the column 'goal' holds a whole problem"),
        ("pancake", "top,p2,p3,p4,p5\n5,1,3,4,2", "line 1: the column 'top' could be part"),
        ("pancake", "p1,p2,p3,p4,bottom\n2,1,3,4,5", "line 1: the column 'bottom' could be part"),
        ("pancake", "id,order,run1,run2,run3\n1,2 0 1 3,1,2,3", "line 1: the column 'order' .*'stack'"),
        ("tree", "path 20\n1 20", "line 1: this line could be a title"),
        ("pancake", "Name, date\n2,0,1", "line 1: this line could be a title"),
        ("pancake", "Name, date, time\n2,0,1", "line 1: this line could be a title"),
        ("pancake", "id,stack,cost\n1,2 0 1,heavy", "line 2: .*cost: heavy"),
        ("pancake", "Cost: see below\n2 0 1", "line 1: unknown cost .*begin it with #"),
    ],
)
def test_what_is_unclear_is_refused(read, domain, text, cause):
    with pytest.raises(pbs.InputError, match=cause):
        read(domain, text)
