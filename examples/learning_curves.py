"""Draws the median learning curves of the four safe separators, untuned."""

import matplotlib.pyplot as plt

import cbss

separators = [cbss.OnlineICA(), cbss.EASI(), cbss.NS(), cbss.PWS()]
cases = {"4-PAM": "4-PAM", "Laplace": "Laplace", "two of each": ["4-PAM", "Laplace"] * 2}
figure, panels = plt.subplots(1, 3, figsize=(10, 3.2), sharey=True, layout="constrained")
for panel, (title, sources) in zip(panels, cases.items()):
    result = cbss.sweep(
        separators,
        sources=sources,
        mixing=cbss.RandomMixing(4),
        trials=500,
        samples=10_000,
        every=10,
        quantiles=True,
    )
    result.plot("median", panel).set(title=f"4 sources: {title}", xscale="log", xlim=(10, 10_000))
    panel.label_outer()
figure.savefig("learning-curves.png", dpi=90)
