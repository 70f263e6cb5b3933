"""`auto` on four families of planning tasks, beside Fast Downward and our certain searches.

Each model is fitted on 150 tasks. Its promise is tested on the other 50, and it is timed on the first 20 of those.
It needs the `benchmark` extra.
"""

from pathlib import Path

import fast_downward_peer
import numpy as np
from instances import from_arguments
from matplotlib.figure import Figure
from planning_times import time_solving
from scipy.stats import gmean

import pbsnumba as pbs
from pbsnumba.lab.style import AMBER, BLACK, BLUE, ORANGE

FAMILIES = "blocksworld", "ferry", "rovers", "transport"
EPSILON = 0.1
CERTAIN = {name: {"algorithm": name} for name in ("pwxd", "xdp", "wastar", "dps", "apts")} | {
    "dps, ff": {"guide": "ff"}
}
PEER = "Fast Downward, A* with LM-cut"

setup = from_arguments(__doc__)
TRAINED, TESTED, TIMED = (1, 1, 1) if setup.quick else (150, 50, 20)
PEER_LIMIT, OUR_LIMIT = (0.2, 0.2) if setup.quick else (10, 2)


def files_of(family: str) -> list[Path]:
    return sorted((setup.data / "planning/families" / family).glob("p*.pddl"))[: TRAINED + TESTED]


def fitted(family: str) -> pbs.Model:
    problems = pbs.read("planning", files_of(family))
    model = pbs.fit(problems[:TRAINED], EPSILON, 0.1, budget=0.01 if setup.quick else None)
    print(model, model.validate(problems[TRAINED:], budget=0.01 if setup.quick else None), sep="\n", flush=True)
    return model


def times_of(family: str, model: pbs.Model) -> dict[str, np.ndarray]:
    """Return, by method, a row for each task: its seconds of search, and those with its heuristic's preparation."""
    files = files_of(family)[TRAINED:][:TIMED]

    def timed(solve):
        time_solving(files[0], lambda problem: solve(problem, time_limit=0.1))  # to compile
        return np.array(
            [time_solving(file, lambda problem: solve(problem, time_limit=OUR_LIMIT))[1:] for file in files]
        )

    def with_settings(settings):
        return timed(lambda problem, **limit: pbs.solve(problem, **settings, **limit))

    certain = {name: with_settings(settings | {"epsilon": EPSILON}) for name, settings in CERTAIN.items()}
    quickest = min(certain, key=lambda name: gmean(certain[name][:, 0]))
    peer = [fast_downward_peer.run(each, "astar(lmcut())", PEER_LIMIT).seconds for each in pbs.read("planning", files)]
    times = {
        PEER: np.column_stack([peer, peer]),
        "optimal": with_settings({}),
        "quickest certain": certain[quickest],
        "auto": timed(model.solve),
    }
    print(
        f"{family}: the quickest certain search is {quickest}; the peer ran out of time {peer.count(PEER_LIMIT)} times"
    )
    assert setup.quick or times["auto"][:, 0].max() < OUR_LIMIT  # so a limit can only lower a ratio
    for name, seconds in times.items():
        (search, whole), (search_ratio, whole_ratio) = gmean(seconds), gmean(seconds / times["auto"])
        print(
            f"  {name:30} {1000 * search:9.2f} ms, {search_ratio:8.1f}× auto's; "
            f"prepared {1000 * whole:9.2f} ms, {whole_ratio:6.1f}×",
            flush=True,
        )
    return times


def draw(times: dict[str, dict[str, np.ndarray]]) -> None:
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    figure.suptitle(f"Planning at ε = δ = {EPSILON}: tasks solved within a time, with the heuristic's preparation")
    for axes, (family, methods) in zip(figure.subplots(1, len(times), sharey=True), times.items(), strict=True):
        for (name, seconds), colour in zip(methods.items(), (BLACK, AMBER, ORANGE, BLUE), strict=True):
            limit = PEER_LIMIT if name == PEER else OUR_LIMIT
            finished = np.sort(seconds[seconds[:, 0] < limit, 1])
            ends = max(limit, *finished, 0)
            axes.step(
                [0.005, *finished, ends], [*range(len(finished) + 1), len(finished)], where="post", c=colour, label=name
            )
        axes.set(title=family, xscale="log", xlabel="seconds", xlim=(0.005, PEER_LIMIT), yticks=range(0, TIMED + 1, 5))
    figure.axes[0].set(ylabel=f"of {TIMED} unseen tasks")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    setup.save(figure, "planning.png", "the generators of the IPC 2023 learning track")


if __name__ == "__main__":
    if setup.data and (setup.data / "planning/families").is_dir():
        draw({family: times_of(family, fitted(family)) for family in FAMILIES[: 2 if setup.quick else None]})
    else:
        print("planning.png is not drawn: it needs planning/families in the data folder")
