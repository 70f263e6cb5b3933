"""Draw what searches do: the cells that A* and a fitted model expand, and how anytime searches close their gap."""

from instances import from_arguments
from matplotlib.figure import Figure

import pbsnumba as pbs

setup = from_arguments(__doc__)
(problem,) = pbs.generate("vacuum", 1, seed=1)
model = pbs.fit(pbs.generate("vacuum", 30 if setup.quick else 500))

figure = Figure(figsize=(12.5, 4), layout="constrained")
figure.suptitle("One generated vacuum world")
optimal, fitted, profile = figure.subplots(1, 3, width_ratios=(1, 1, 1.1))
pbs.plot_path(problem, pbs.solve(problem), optimal).get_legend().remove()
pbs.plot_path(problem, model.solve(problem), fitted)
fitted.set_title(f"auto: {fitted.get_title().partition(': ')[2]}")
for algorithm in ["apts"] if setup.quick else ["apts", "awastar", "arastar"]:
    pbs.plot_profile(pbs.improve(problem, algorithm), profile).set_title("anytime searches")
setup.save(figure, "searches.png", "generated instances")
