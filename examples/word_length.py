"""Finds the word length at which published NS stalls: its updates round to nothing."""

import cbss

bits = range(6, 17)
result = cbss.sweep(
    cbss.NS.as_published(step=0.0005),
    sources="4-PAM",
    mixing=[[1, 0.6], [0.4, 1]],
    samples=8000,
    adc_bits=12,
    grid={"coefficient_bits": bits},
)
print(result)
stalled = [b for b, share in zip(bits, result.separated[:, -1]) if share < 0.5]
print(f"NS stalls at {max(stalled)} bits and below")
