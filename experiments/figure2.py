"""Draw Figure 2 of the pBS paper: the distribution of h*/h for each bin of h, on the training problems."""

from instances import from_arguments
from matplotlib.figure import Figure

import pbsnumba as pbs

setup = from_arguments(__doc__)
figure = Figure(figsize=(9, 4), layout="constrained")
figure.suptitle(f"How far h falls short at the states that a search generates\non {setup.source}")
for axes, domain in zip(figure.subplots(1, 2), ("pancake", "vacuum"), strict=True):
    bins = pbs.measure(setup.split(domain)[0]).ratio_bins()
    pbs.plot_ratios(bins, axes).set_title(f"{domain}, {sum(len(each.ratios.values) for each in bins):,} states")
setup.save(figure, "figure2.png")
