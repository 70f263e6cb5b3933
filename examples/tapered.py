"""A new priority, calibrated and swept against two baselines. Run it with `python tapered.py [FOLDER]`."""

import sys

import pbsnumba as pbs


def tapered(g, h, w, start_h):
    """Weighted A*, with a weight that falls from w at the start to 1 at the goal."""
    return g + (1 + (w - 1) * min(h / start_h, 1)) * h


LADDER = [pbs.BestFirst(priority=tapered, weight=weight) for weight in (1.1, 1.2, 1.3, 1.5, 2, 3)]


def main(folder):
    train, test = (pbs.generate("pancake", 100, seed=seed, size=30) for seed in (0, 1))

    model = pbs.fit(train, epsilon=0.1, delta=0.1, ladder=LADDER)
    print(model)
    print(model.validate(test))

    runs = [
        {"algorithm": ["wastar", "dps"], "epsilon": 0.1},
        {"ladder": LADDER, "epsilon": 0.1, "delta": 0.1, "name": "tapered, calibrated"},
    ]
    pbs.run({"problems": test, "training": train, "runs": runs}, folder)
    report = pbs.report(folder)
    print(report)
    return model, report


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "tapered-results")
