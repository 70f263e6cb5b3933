"""Draw Figure 1 of the pBS paper: F(v) = Pr(Opt ≥ v) in each of its four domains."""

from instances import FOLDERS, from_arguments
from matplotlib.figure import Figure

import pbsnumba as pbs

setup = from_arguments(__doc__)
figure = Figure(figsize=(8, 5.5), layout="constrained")
figure.suptitle(f"Distribution of the optimal cost\non {setup.source}")
for axes, domain in zip(figure.subplots(2, 2, sharey=True).flat, FOLDERS, strict=True):
    sample = pbs.measure(setup.problems(domain))
    pbs.plot_costs(sample, axes).set(title=f"{domain}, {len(sample)} problems", ylabel="")
figure.supylabel("F(v) = Pr(Opt ≥ v)")
setup.save(figure, "figure1.png")
