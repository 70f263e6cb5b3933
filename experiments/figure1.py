"""Draw Figure 1 of the pBS paper: F(v) = Pr(Opt ≥ v) in each of its four domains."""

import numpy as np
from instances import BLUE, FOLDERS, from_arguments
from matplotlib.figure import Figure

import pbsnumba as pbs

setup = from_arguments(__doc__)
figure = Figure(figsize=(8, 5.5), layout="constrained")
figure.suptitle(f"Distribution of the optimal cost\non {setup.source}")
for axes, domain in zip(figure.subplots(2, 2, sharey=True).flat, FOLDERS, strict=True):
    costs = pbs.measure(setup.problems(domain)).cdf("cost")
    v = np.r_[0, np.unique(costs.values), 1.08 * costs.values[-1]]
    axes.step(v, costs.at_least(v), where="pre", color=BLUE)
    axes.set(title=f"{domain}, {len(costs.values)} problems", xlabel="v", xlim=(0, v[-1]))
    axes.grid(alpha=0.3)
figure.supylabel("F(v) = Pr(Opt ≥ v)")
setup.save(figure, "figure1.png")
