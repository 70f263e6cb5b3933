"""A graph with a heuristic, and the problems posed on it."""

import copy
import io
import math
from functools import cached_property
from numbers import Real
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from pbsnumba.domains import distances, landmarks, maps
from pbsnumba.domains.graph.edges import GraphEdges, measured, side_by_side
from pbsnumba.domains.graph.network import Network, checked_estimates, inconsistency, least_of_parallel
from pbsnumba.domains.graph.rules import GraphRules
from pbsnumba.domains.nearest import NO_GOALS
from pbsnumba.domains.own.functions import Function
from pbsnumba.domains.own.heuristic import with_heuristic
from pbsnumba.domains.problem import Kind, Prices, Problem, Problems, Sides, Traits, check_problem
from pbsnumba.domains.routes import LANDMARKS, Form, Memo, Prepared, Routes
from pbsnumba.domains.values import max_whole_cost, numbers, read_only
from pbsnumba.errors import InputError, one_of
from pbsnumba.kernels.bounds import exceeds, tolerance
from pbsnumba.kernels.compiling import Array, cache
from pbsnumba.kernels.tools.survey import fill_h

HEURISTICS = ("coordinates", "landmarks", "none")
PLAIN_HEURISTIC = "none"
SMALL_SIZE = 5000  # edges; a model may carry a few graphs of this size

_NO_ESTIMATES, _NO_POINTS, _NO_NAMES = np.zeros(0), np.zeros((0, 0)), np.zeros(0, np.int64)


class Graph(Routes):
    """A graph that any number of problems share. Make it with `graph`.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> roads = pbs.graph([("a", "b", 1), ("b", "c", 2), ("a", "c", 5)])
    >>> roads.nodes.tolist(), roads.matrix.shape
    (['a', 'b', 'c'], (3, 3))
    >>> pbs.solve(roads.problem("a", ["b", "c"])).moves
    ('b',)
    >>> pbs.solve_many(roads.problems(["a", "b"], ["c", "c"])).cost.tolist()
    [3.0, 2.0]
    >>> roads.distances("a").tolist()
    [0.0, 1.0, 3.0]
    """

    domain = "graph"
    row_length = 1

    def __init__(
        self, network: Network, heuristic: object, backward_heuristic: object, user_heuristic: Function | None = None
    ) -> None:
        self.user_heuristic = user_heuristic  # it wraps this space in each problem that is posed here
        self.network, self._vouched = network, set[tuple[bool, bytes]]()
        self._shared = self  # a problem with several goals has a copy that holds them
        self.is_heuristic_named, self.memo, self.forms = heuristic is not None, network.memo, Memo()
        if heuristic is None:
            heuristic = "none" if network.coordinates is None else "coordinates"
        self.heuristic = heuristic if isinstance(heuristic, str) else "array"
        self.is_trusted = self.heuristic != "array"
        estimates = self._backward_estimates = _NO_ESTIMATES
        if isinstance(heuristic, str):
            one_of("heuristic", heuristic, HEURISTICS)
        else:
            estimates = checked_estimates("the heuristic", heuristic, network)
        if backward_heuristic is not None:
            if not len(estimates):
                raise InputError("backward_heuristic goes with a heuristic that is an array; the others work both ways")
            self._backward_estimates = checked_estimates("the backward heuristic", backward_heuristic, network)
        points, scale = _NO_POINTS, 0.0
        if self.heuristic == "coordinates":
            if network.points is None:
                raise InputError("this heuristic needs coordinates: an array with a row for each node, or a .co file")
            points, scale = network.points, network.cost_per_length
        table = self._landmark_table() if self.heuristic == LANDMARKS else landmarks.NONE
        whole_names = network.names.array if network.names and network.names.are_whole else _NO_NAMES
        self.rules = GraphRules(*network.forward, NO_GOALS, estimates, points, scale, table, network.first, whole_names)

    def _landmark_table(self) -> Array:
        return self._landmarks(has_whole_weights=self.network.traits.max_whole_cost < math.inf)

    def _form(self, jumps: bool, prepared: Prepared) -> Form:
        marked = self
        if LANDMARKS in prepared:
            marked = self.memo.get("with landmarks", lambda: Graph(self.network, LANDMARKS, None))
        return Form(marked.rules._replace(goals=self.rules.goals), marked.traits, marked.rules_type)

    def preparation_prices(self) -> dict[str, tuple[float, int]]:
        return {LANDMARKS: landmarks.price(self._edges(), self.network.traits.is_symmetric)}

    def _edges(self) -> distances.Edges:
        return self.memo.get("edges", lambda: measured(self.network.forward))

    def _ways(self) -> landmarks.Ways:
        network, forward = self.network, self._edges()
        if network.traits.is_symmetric:
            return landmarks.Ways(forward, forward, forward, is_symmetric=True)
        backward = GraphEdges.of(network.transposed)
        either = side_by_side(network.forward, backward)
        return landmarks.Ways(forward, measured(backward), measured(either), is_symmetric=False)

    def _label_parts(self) -> Array:
        from scipy.sparse.csgraph import connected_components

        return connected_components(self.network.matrix, directed=False)[1]

    @cached_property
    def traits(self) -> Traits:  # type: ignore[override]
        rules, of_edges = self.rules, self.network.traits
        h = np.concatenate([rules.estimates, self._backward_estimates])
        h = h[h < math.inf]
        is_whole = not rules.cost_per_length and max_whole_cost(h) < math.inf
        return of_edges._replace(
            consistent=not len(rules.estimates) or not inconsistency(self.network.matrix, rules.estimates),
            h_rises_slowly=self.heuristic != "landmarks"
            and not (len(h) and inconsistency(self.network.transposed, rules.estimates)),
            max_whole_cost=of_edges.max_whole_cost if is_whole else math.inf,
            max_h=max(h.max(initial=0), landmarks.greatest(rules.landmarks)),
        )

    @property
    def matrix(self) -> Any:
        """A copy of the edges, as a SciPy array whose rows count from 0."""
        return self.network.matrix.copy()

    @property
    def nodes(self) -> Array:
        """The nodes' names or numbers, in the order of `matrix` and `distances`. Read-only."""
        return read_only(self.network.nodes)

    def distances(self, start: Any) -> Array:
        """Return the cost of the cheapest path to every node.

        Parameters
        ----------
        start : node, or list of nodes
            With several, each cost is from the nearest.

        Returns
        -------
        ndarray
            In the order of `nodes`. It is inf where no path leads.

        Raises
        ------
        InputError
            If a start is not a node, or there is none.
        """
        if not len(starts := self._nodes("the start", start, (0, 1))):
            raise InputError("there must be at least one start")
        return distances.from_nearest(self._edges(), starts)

    def problem(self, start: Any, goal: Any) -> Problem:
        """Return the problem of going from one node to another, or to the nearest of several.

        Parameters
        ----------
        start : node
            By its name or number, as in `nodes`.
        goal : node, or list of nodes
            With more than 64, the built-in heuristics are 0.

        Returns
        -------
        Problem

        Raises
        ------
        InputError
            If one of them is not a node, or there is no goal.
        """
        return self.numbered_problem(self._nodes("the start", start, 0), self._nodes("the goal", goal, (0, 1)))

    def numbered_problem(self, starts: Array, goals: Array) -> Problem:
        """As `problem`, for arrays of nodes that count from 0."""
        if not len(goals := np.unique(goals)):
            raise InputError("a problem needs at least one goal")
        space = self._shared if len(goals) == 1 else self._shared._with_goals(goals)
        return with_heuristic(Problem(space, starts, goals[:1]), self.user_heuristic)

    def _with_goals(self, goals: Array) -> Graph:
        space = copy.copy(self)
        space.forms = Memo()
        space.rules, space.traits, space.rules_type = self.rules._replace(goals=goals), self.traits, self.rules_type
        return space

    @property
    def shared(self) -> Graph:
        return self._shared

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        """A copy is pickled as its goals and the graph, so that a worker can be sent the graph once."""
        if self is self._shared:
            return super().__reduce_ex__(protocol)
        return Graph._with_goals, (self._shared, self.rules.goals)

    def problems(self, starts: ArrayLike, goals: ArrayLike) -> Problems:
        """Return many problems at once, without making a Python object for each.

        Parameters
        ----------
        starts, goals : array_like
            A node for each problem.

        Returns
        -------
        Problems

        Raises
        ------
        InputError
            If one of them is not a node, or the two lengths differ.
        """
        start_nodes, goal_nodes = self._nodes("the start", starts, 1), self._nodes("the goal", goals, 1)
        if len(start_nodes) != len(goal_nodes):
            raise InputError(f"there are {len(start_nodes)} starts but {len(goal_nodes)} goals")
        return with_heuristic(Problems(self._shared, start_nodes[:, None], goal_nodes[:, None]), self.user_heuristic)

    def _nodes(self, role: str, values: object, dimensions: int | tuple[int, ...]) -> Array:
        """`dimensions` is 0 for one node, 1 for a list of them, or both."""
        if not (names := self.network.names):
            return self.checked_numbers(role, values, dimensions)
        if dimensions == 0:
            return np.array([names.number_of(role, values)])
        return names.numbers_of(role, values) if dimensions == 1 else names.one_or_several(role, values)

    def checked_numbers(self, name: str, values: object, dimensions: int | tuple[int, ...]) -> Array:
        values = list(values) if isinstance(values, set | frozenset) else values
        first, nodes = self.network.first, numbers(name, values, dimensions, whole=True).reshape(-1)
        if (bad := (nodes < first) | (nodes >= first + self.network.size)).any():
            last, row = first + self.network.size - 1, f"in row {bad.argmax()}, " * (len(nodes) > 1)
            raise InputError(
                f"{row}{name} {nodes[bad.argmax()]} is not a node: they are numbered from {first} to {last}"
            )
        return nodes - first

    def require_sound(self, goals: Array) -> None:
        if len(self.rules.estimates):
            for goal in np.unique(goals):
                self._require_admissible(self.rules.estimates, self.goals_of(goal[None]), is_backward=False)

    def _require_admissible(self, h: Array, ends: Array, is_backward: bool) -> None:
        from scipy.sparse.csgraph import dijkstra

        is_plain = self._shared._is_backward_consistent if is_backward else self.traits.consistent
        if (is_plain and not h[ends].any()) or (is_backward, ends.tobytes()) in self._vouched:
            return
        exact = dijkstra(self.network.matrix if is_backward else self.network.transposed, indices=ends, min_only=True)
        rounding = tolerance(math.inf, False, self.network.size)
        if (is_high := (h > exact * (1 + rounding)) | exceeds(h, exact, self.traits.has_whole_costs)).any():
            node, way = is_high.argmax(), "from the start" if is_backward else "to the goal"
            raise InputError(
                f"the {'backward ' * is_backward}heuristic is {h[node]:.16g} at node {self.network.name_of(node)}, but "
                f"the cost {way} is {exact[node]:.16g}; no bound holds under a heuristic that overestimates"
            )
        self._vouched.add((is_backward, ends.tobytes()))

    @cached_property
    def _is_backward_consistent(self) -> bool:
        return not len(self._backward_estimates) or not inconsistency(self.network.transposed, self._backward_estimates)

    def sides(self, start: Array) -> Sides:
        estimates, is_given = self._backward_estimates, len(self._backward_estimates) > 0
        if is_given:
            self._require_admissible(estimates, start, is_backward=True)
        elif self.traits.consistent:
            estimates = self.rules.estimates
        backward = GraphRules._make([*self.network.backward, *self.rules[3:]])._replace(
            goals=NO_GOALS, estimates=estimates, is_backward=True, inverts_estimates=not is_given
        )
        roots = self.listed_goals if len(self.rules.goals) else None
        return Sides(self.rules, backward, not is_given, self._shared._is_backward_consistent, roots)

    @property
    def kind(self) -> Kind:
        network = self.network
        has_moved_points = self.heuristic == "coordinates" and network.points is not network.coordinates
        graph = network.digest + "-moved" * has_moved_points  # a model that was fitted with h = 0 there must not pass
        return {"size": network.size, "heuristic": self.heuristic, "cost": "edge", "graph": graph}

    @cached_property
    def prices(self) -> Prices:
        return Prices(best_first=5.0, depth_first=2.5, with_every_child=5.0, children=min(self.traits.max_moves, 6))

    def unpack(self, states: Array) -> Array:
        return self.network.names.array[states] if self.network.names else self.rows(states)

    def rows(self, states: Array) -> Array:
        return self.rules.whole_names[states] if len(self.rules.whole_names) else states + self.network.first

    def pack_row(self, row: Array, goal: Array) -> Array:
        return (self._nodes if len(self.rules.whole_names) else self.checked_numbers)("the value", row, 1)

    def name_steps(self, parents: Array, moves: Array, children: Array) -> list[Any]:
        return self.unpack(children)[:, 0].tolist()

    def states_named(self, names: list[Any]) -> Array:
        if self.network.names:
            return np.array(list(map(self.network.names.find, names)), np.int64)
        nodes = range(self.network.first, self.network.first + self.network.size)
        is_node = (
            isinstance(name, Real) and nodes.start <= float(name) < nodes.stop and name % 1 == 0 for name in names
        )
        return np.array(
            [name - nodes.start if good else -1 for name, good in zip(names, is_node, strict=True)], np.int64
        )

    def text(self, start: Array, goal: Array) -> str:
        lines = {
            "graph": f"{self.network.digest}.gr",
            "first": self.network.first,
            "start": start[0] + self.network.first,
            "goals": " ".join(map(str, self.goals_of(goal) + self.network.first)),
        }
        if self.heuristic != ("none" if self.network.coordinates is None else "coordinates"):
            lines["heuristic"] = self.heuristic  # an array's file takes its place below
        lines |= self._shared._array_names | self._shared._names_file
        return "".join(f"{key}: {value}\n" for key, value in lines.items())

    def _arrays(self) -> dict[str, Array]:
        arrays = {"heuristic": self.rules.estimates, "backward-heuristic": self._backward_estimates}
        return {key: array for key, array in arrays.items() if len(array)}

    @cached_property
    def _array_names(self) -> dict[str, str]:
        return {key: f"{maps.digest(array)}.npy" for key, array in self._arrays().items()}

    @cached_property
    def _names_file(self) -> dict[str, str]:
        names = self.network.names
        return {"names": f"{maps.digest(np.frombuffer(names.content, np.uint8))}.json"} if names else {}

    def shared_files(self) -> dict[str, bytes]:
        return self._shared._files

    @cached_property
    def _files(self) -> dict[str, bytes]:
        files = {f"{self.network.digest}.{suffix}": content for suffix, content in self.network.files.items()}
        for key, array in self._arrays().items():
            np.save(content := io.BytesIO(), array)
            files[self._array_names[key]] = content.getvalue()
        if names := self.network.names:
            files[self._names_file["names"]] = names.content
        return files

    def small_options(self) -> dict[str, Any] | None:
        heuristic = "landmarks" if self.heuristic == "array" else self.heuristic
        return {"size": SMALL_SIZE // 6, "heuristic": heuristic} if self.network.matrix.nnz > SMALL_SIZE else None

    def __repr__(self) -> str:
        return f"<graph of {self.network.size:,} nodes and {self.network.matrix.nnz:,} edges>"


def reweight(problem: Problem) -> Problem:
    """Fold a graph problem's heuristic into its weights: each weight c becomes c + h(target) − h(source).

    Dijkstra's algorithm on the new problem is A* on the original, and its solutions cost h(start) less.

    Parameters
    ----------
    problem : Problem
        On a graph, with a consistent heuristic.

    Returns
    -------
    Problem
        It has no heuristic, and no edges at nodes of infinite h. Its `Graph` is its attribute `space`.

    Raises
    ------
    InputError
        If the problem is not on a graph, or its heuristic is inconsistent or a function of your own.

    Examples
    --------
    >>> import pbsnumba as pbs
    >>> trip = pbs.graph([(0, 1, 2), (1, 2, 3)], heuristic=[4, 3, 0]).problem(0, 2)
    >>> pbs.solve(trip).cost, pbs.solve(pbs.reweight(trip)).cost
    (5.0, 1.0)
    """
    space = check_problem(problem).space
    if space.base is not space:
        raise InputError("reweighting needs a consistent heuristic, and your function is not known to be one")
    if not isinstance(space, Graph):
        raise InputError(f"only a graph problem can be reweighted, not a {problem.domain} problem")
    space.require_sound(problem.packed_goal[None])
    network, edges = space.network, space.network.matrix.tocoo()
    h = space.rules.estimates if space.heuristic == "array" else _every_h(space, problem.packed_goal)
    if not space.traits.consistent and (edge := inconsistency(network.matrix, h)):
        source, target, weight = edge
        raise InputError(
            f"the heuristic is not consistent: from node {network.name_of(source)} to {network.name_of(target)} it "
            f"falls from {h[source]:.12g} to {h[target]:.12g}, along an edge of weight {weight:.12g}"
        )
    kept = np.isfinite(h[edges.row] + h[edges.col])
    sources, targets = edges.row[kept], edges.col[kept]
    weights = np.maximum(edges.data[kept] + h[targets] - h[sources], 0)  # rounding can leave a trace below 0
    flat = Network(least_of_parallel(network.size, sources, targets, weights), None, network.first, network.names)
    return Graph(flat, "none", None).numbered_problem(problem.packed_start.copy(), space.goals_of(problem.packed_goal))


def _every_h(space: Graph, goal: Array) -> Array:
    h = np.empty(space.network.size)
    arguments = space.rules, np.arange(len(h))[:, None].copy(), goal.copy(), h
    cache.load(fill_h, arguments)(*arguments)
    return h
