"""Work, which is counted and never timed, so that a fit can be repeated.

A unit of work takes about 100 ns. Each search has a fixed price for an expansion in each space.
"""

from pbsnumba.domains.problem import Space
from pbsnumba.domains.routes import Routes
from pbsnumba.kernels.open_lists.focal import Focal
from pbsnumba.kernels.open_lists.rectangle import Rectangle
from pbsnumba.kernels.open_lists.rounded import Rounded
from pbsnumba.search import tuning
from pbsnumba.search.algorithms import Beam, Deepening
from pbsnumba.search.guides import Batched, DomainGuide, Guide
from pbsnumba.search.learned_guide import LearnedGuide
from pbsnumba.search.settings import Search

MINUTE = 6e8  # of one core

_BY_OPEN_LIST = {Rounded: 0.7, Focal: 2.0, Rectangle: 2.0}


def price_of(search: Search, space: Space) -> float:
    """Return the work of one expansion."""
    search, prices = tuning.settled(search, space.traits), space.prices
    if isinstance(search.algorithm, Deepening):
        return prices.depth_first
    if isinstance(search.algorithm, Beam):
        return prices.with_every_child + prices.children * _price_of_guide(search.guide, space)
    if search.guide and space.traits.has_slow_h:  # it too is found only for new children, which are about half
        return prices.best_first + prices.children * (2 + _price_of_guide(search.guide, space) / 2)
    if search.algorithm.jumps and isinstance(space, Routes):
        return space.jump_price(search.prepared)
    if search.guide:
        return 3.5 * prices.with_every_child + prices.children * (0.5 + _price_of_guide(search.guide, space))
    if space.traits.state_count and tuning.is_by_f(search):
        return 0.6 * prices.best_first
    return _BY_OPEN_LIST.get(tuning.layout(search, space.traits).open_list, 1.0) * prices.best_first


def price_of_network(units: int, places: int) -> float:
    """For one child."""
    return units / 128 * (0.7 + places / 50)


def _price_of_guide(guide: Guide | None, space: Space) -> float:
    if isinstance(guide, DomainGuide):
        return guide.of(space).price
    if isinstance(guide, LearnedGuide):
        return price_of_network(guide.units, guide.inputs.places)
    return 8.0 if isinstance(guide, Batched) else 0.5 if guide else 0.0
