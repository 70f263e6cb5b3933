"""What a search's order proves of its first solution, and when it may leave closed nodes closed.

Every other claim comes from the search's lower bound; see `kernels.loops.stopping.label`. Nothing that tunes a search
is read here.
"""

import math
from typing import NamedTuple

from pbsnumba.domains.problem import Traits
from pbsnumba.search.algorithms import Beam, BestFirst, presets
from pbsnumba.search.algorithms.parts import Reopening
from pbsnumba.search.settings import Search


class Claim(NamedTuple):
    reopens: bool  # a closed node that is reached more cheaply
    weight: float  # the first solution costs at most this × optimal; inf if the order proves nothing


def claim_of(search: Search, traits: Traits) -> Claim:
    """Return what the search may claim, given an admissible h.

    Scale an order's priority P(g, h) so that a goal's is g / w. For every weighted order here P(g, h) ≤ g + h, and P
    rises with g. Call g* a node's least g, and f* = g* + h. It is enough that a goal is taken with P ≤ Opt.

    With reopening, Open always holds a node of an optimal path at its g*. There P ≤ f* ≤ Opt, and the goal came first.

    Without, let h be consistent, and show that each node n is taken with P(n) ≤ f*(n). On a best path to n, let q be
    the first node that is not closed, and p the one before, at a cost c. By induction P(p) ≤ f*(p). Suppose that
    P rises along that move by no more than f does, which is c + Δh. Then P(n) ≤ P(q) ≤ f*(q) ≤ f*(n). With the slopes
    Pg and Ph of the priority, the supposition is (1 − Pg)·c + (1 − Ph)·Δh ≥ 0, where consistency gives Δh ≥ −c.

    - wastar and xup have Pg ≤ Ph ≤ 1, so it holds for every Δh ≥ −c.
    - xdp and pwxd have Pg ≤ Ph and Pg + Ph ≤ 2, so it holds from Δh = −c to Δh = c. But Ph may pass 1, and so h must
      never rise by more than c. That follows from consistency where each move has a reverse of the same cost.

    A focal search takes only nodes with f ≤ w × the lower bound, and if it reopens there always is one. So that bound
    proves its claim, whatever its priority or guide.

    A weight that only rises, up to 1 + `worst`, proves that last weight. With reopening, the goal is taken under a
    weight that is no greater. Without, that holds for wastar: by induction each node is taken with g ≤ w·g* for the w
    of that moment, as g(n) + w·h(n) ≤ g(q) + w·h(q), g(q) ≤ w·g*(q), and h(q) − h(n) ≤ g*(n) − g*(q).

    A search always reopens if it prunes by a bound on the cost, or jumps. A node that kept a dear g could otherwise
    lose its children, and with them every solution. `domains.grid.jumps` shows that jumps keep the node in Open.

    Nothing else is proven: not for a user's priority, under a guide, or at a weight below 1. Nor for an overweight
    search, whose priorities may be rounded and whose weight may change. Training problems judge those.
    """
    algorithm = search.algorithm
    assert isinstance(algorithm, BestFirst)
    has_proof = algorithm.is_bounded and search.order_weight >= 1 and not search.is_overweight
    if search.guide and not algorithm.focal:
        has_proof = False
    is_safe_without = {
        Reopening.IF_H_FALLS_STEEPLY: traits.consistent,
        Reopening.IF_H_CHANGES_STEEPLY: traits.consistent and (traits.is_symmetric or traits.h_rises_slowly),
    }.get(algorithm.priority.keeps_bound or Reopening.ALWAYS, False)
    is_safe_without = is_safe_without and has_proof and not algorithm.focal
    rises = search.patience < math.inf
    if rises and algorithm.priority != presets.weighted_f:
        is_safe_without = False

    reopens = algorithm.reopen if search.reopen is None else search.reopen
    if reopens is None:
        # Where its own bound is out of reach, a search gains nothing by reopening.
        gives_up_bound = (search.is_overweight or search.guide) and not (algorithm.anytime or algorithm.focal)
        reopens = algorithm.needs_bound or not (is_safe_without or gives_up_bound)
    reopens = reopens or algorithm.jumps or search.bound < math.inf
    is_proven = has_proof and (reopens or is_safe_without)
    weight = 1 + search.worst if rises else search.order_weight
    return Claim(reopens, weight if is_proven else math.inf)


def is_certain(search: Search) -> bool:
    """Whether the search, if no limit stops it, ends with a proof of cost ≤ (1 + ε) × optimal, in every space."""
    algorithm = search.algorithm
    if algorithm.stop or algorithm.needs_bound or isinstance(algorithm, Beam) or "policy" in algorithm.changes:
        return False
    if not isinstance(algorithm, BestFirst):
        return True
    claim = claim_of(search, Traits(max_moves=0))  # of which nothing is known
    return claim.reopens if algorithm.anytime else claim.weight <= 1 + search.epsilon
