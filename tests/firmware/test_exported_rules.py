"""An exported rule needs nothing of cbss, and gives the bits that Python does."""

import numpy as np
import pytest
from support import assert_same_bits, mixed
from toolchains import ARM64, CLANG, CORTEX_M4, SANITIZED
from written import Lagged, Mine

from cbss.rules import HeraultJutten, Infomax, MultiUserCMA, NonlinearPCA

RUN = """
    {{
        {name}_state s = {name}_exported;
        FILE *in = fopen("x", "rb"), *out = fopen("{name}", "wb");
        {real} x[{inputs}], y[{outputs}];
        while (fread(x, sizeof x, 1, in)) {name}_step(&s, x, y), fwrite(y, sizeof y, 1, out);
        fclose(in), fclose(out);
    }}"""


@pytest.mark.parametrize(
    ("target", "dtype"),
    [
        (CORTEX_M4, "float32"),
        (CORTEX_M4, "complex64"),
        (ARM64, "float64"),
        (CLANG, "float32"),
        (SANITIZED, "complex128"),
    ],
)
def test_exported_rules(target, dtype, tmp_path):
    x = mixed(100_050, 3, dtype, "binary")
    rules = Mine(), Lagged(nonlinearity="exp"), Infomax(), HeraultJutten(), NonlinearPCA()
    named = {
        f"r{k}": rule.fit(x[:50]) for k, rule in enumerate([*rules, MultiUserCMA(n_sources=2)])
    }
    x[50:].tofile(tmp_path / "x")
    real, parts = "float" if np.finfo(dtype).bits == 32 else "double", 1 + (x.dtype.kind == "c")
    sources = [rule.to_c(name) for name, rule in named.items()]
    runs = [
        RUN.format(name=name, real=real, inputs=3 * parts, outputs=len(rule.components_) * parts)
        for name, rule in named.items()
    ]
    main = f"#include <stdio.h>\nint main(void) {{{''.join(runs)}\n}}\n"
    (tmp_path / "main.c").write_text("\n".join([*sources, main]))
    target.link(tmp_path, "main.c")
    target.run(tmp_path)
    for name, rule in named.items():
        assert_same_bits(np.fromfile(tmp_path / name, dtype), rule.process(x[50:]).ravel())
