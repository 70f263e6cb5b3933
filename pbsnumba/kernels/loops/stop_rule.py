"""A user's rule for when to stop. It proves nothing."""

from typing import NamedTuple

import numpy as np

from pbsnumba.kernels.compiling import call_back, inlined_methods

PARAMETERS = ("cost", "lower_bound", "expanded", "w", "start_h")  # of the rule, each a float


@inlined_methods
class StopRule(NamedTuple):
    address: int

    def holds(self, outcome: np.void, weight: float) -> bool:
        arguments = outcome["cost"], outcome["lower_bound"], np.float64(outcome["expanded"]), weight, outcome["start_h"]
        return call_back(self.address, arguments) != 0
