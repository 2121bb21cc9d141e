"""The compiler's flags for the kernels. setup.py reads them too."""

# No fused or reordered arithmetic: the kernels must match the numpy reference bit for bit.
EXACT = ["-std=c11", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]

INSTRUCTION_SETS = {
    "scalar": [],
    "avx2": ["-mavx2"],
    "avx512": ["-mavx512f", "-mavx512dq", "-mavx512vl"],
}
