"""Trades EASI's speed against its accuracy, and lets `tune` choose."""

import cbss

easi = cbss.EASI.as_published()
scenario = {"sources": "4-PAM", "mixing": cbss.RandomMixing(2), "snr_db": 30, "samples": 3000}

result = cbss.sweep(easi, grid={"step": [0.002, 0.005, 0.01, 0.02, 0.05]}, **scenario)
print(result)
result.plot().figure.savefig("steps.png")
print(cbss.tune(easi, "area", **scenario).separator)
