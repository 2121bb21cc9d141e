"""Takes the paper's NS from a sweep to integer C, with vectors to test it by."""

from pathlib import Path

import numpy as np

import cbss

ns, mixing = cbss.NS.as_published(), np.array([[1, 0.6], [0.4, 1]])
scene = {"sources": "4-PAM", "mixing": mixing, "snr_db": 30, "samples": 4000, "trials": 128}
fixed, loss_db, _ = cbss.shortest_words(ns, 0.5, **scene)
print(f"{fixed.bits} bits, with {fixed.state_bits} for the state, lose {loss_db:.2f} dB")

x = np.random.default_rng(0).choice([-3, -1, 1, 3], (1000, 2)) / np.sqrt(5) @ mixing.T
Path("receiver.c").write_text(fixed.to_c("receiver"))
Path("receiver.hex").write_text(fixed.test_vectors(x))
