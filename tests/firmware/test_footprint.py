"""What each recursion costs on a Cortex-M4F. `make firmware-test` prints the table."""

from support import ADAPTIVE, gentle
from toolchains import CORTEX_M4, CSRC, HERE, c_settings, run

from cbss._support.text import table


def measure(kind, n, objects, folder):
    settings = c_settings(gentle(kind, n).encoded_settings())
    program = [
        HERE / "footprint.c",
        *objects,
        f"-DCBSS_CHANNELS={n}",
        f"-DMETHOD={kind.method}",
        f"-DSETTINGS={settings}",
    ]
    bare = ["-DBARE", "--specs=nano.specs", "-nostartfiles", "-Wl,--gc-sections,-e,main", "-lm"]
    run([*CORTEX_M4.compiler, f"-I{CSRC}", *program, *bare, "-o", "bare"], folder)
    flash = sum(map(int, run(["arm-none-eabi-size", "bare"], folder).split()[6:8]))
    assert b"__aeabi_d" not in run(["arm-none-eabi-nm", "bare"], folder), "double precision is used"
    CORTEX_M4.link(folder, *program)
    return flash, *map(int, CORTEX_M4.run(folder).split())


def test_footprint(tmp_path, capsys):
    costs = {}
    for n in 2, 4:
        objects = CORTEX_M4.compile(
            tmp_path, CSRC / "cbss.c", CSRC / "cbss_f32.c", flags=[f"-DCBSS_CHANNELS={n}"]
        )
        costs |= {(kind.method, n): measure(kind, n, objects, tmp_path) for kind in ADAPTIVE}
    with capsys.disabled():
        header = ["method", "N", "flash", "RAM", "stack", "instructions", "at most"]
        print("\n" + table(header, [[*key, *values] for key, values in sorted(costs.items())]))
    flash, ram, _, _, instructions = costs["ns_published", 2]
    assert (flash < 2048, ram < 128, instructions < 200) == (True, True, True)
