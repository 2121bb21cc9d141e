"""Builds C programs for a target and runs them there."""

import math
import subprocess
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
CSRC = ROOT / "csrc"
STRICT = ["-Wall", "-Wextra", "-Werror", f"-I{CSRC}"]


def run(command, folder, **options):
    done = subprocess.run(
        list(map(str, command)), cwd=folder, capture_output=True, timeout=300, **options
    )
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")[-3000:]
    return done.stdout


class Target(NamedTuple):
    compiler: list
    linking: list
    runner: list

    def compile(self, folder, *sources, flags=()):
        run([*self.compiler, *STRICT, f"-I{folder}", *flags, "-c", *sources], folder)
        return [folder / f"{Path(source).stem}.o" for source in sources]

    def link(self, folder, *inputs, flags=()):
        run(
            [
                *self.compiler,
                *STRICT,
                f"-I{folder}",
                *flags,
                *inputs,
                *self.linking,
                "-lm",
                "-o",
                "program",
            ],
            folder,
        )

    def run(self, folder, **options):
        return run([*self.runner, folder / "program"], folder, **options)


# No -ffp-contract=off here: the sources must see to that when copied into another build.
M4_FLAGS = [
    "-mcpu=cortex-m4",
    "-mthumb",
    "-mfloat-abi=hard",
    "-mfpu=fpv4-sp-d16",
    "-ffunction-sections",
    "-fdata-sections",
]
CORTEX_M4 = Target(
    ["arm-none-eabi-gcc", "-O3", "-fno-math-errno", *M4_FLAGS],
    [
        HERE / "cortex_m4.c",
        "--specs=rdimon.specs",
        "-T",
        HERE / "cortex_m4.ld",
        "-Wl,--gc-sections",
    ],
    [
        "qemu-system-arm",
        "-M",
        "mps2-an386",
        "-display",
        "none",
        "-nic",
        "none",
        "-semihosting",
        "-icount",
        "shift=0",
        "-kernel",
    ],
)
CORTEX_M3 = Target(
    [
        "arm-none-eabi-gcc",
        "-O3",
        "-fno-math-errno",
        "-mcpu=cortex-m3",
        "-mthumb",
        "-mfloat-abi=soft",
    ],
    CORTEX_M4.linking,
    [word.replace("an386", "an385") for word in CORTEX_M4.runner],
)
ARM64 = Target(["aarch64-linux-gnu-gcc", "-O2", "-fno-math-errno"], ["-static"], ["qemu-aarch64"])
CLANG = Target(["clang", "-std=c11", "-pedantic", "-O1"], [], [])
SANITIZED = Target(
    [
        "gcc",
        "-std=c11",
        "-pedantic",
        "-g",
        "-fsanitize=address,undefined,float-cast-overflow",
        "-fno-sanitize-recover=all",
    ],
    [],
    [],
)


def c_settings(values):
    return ", ".join("INFINITY" if value == math.inf else f"{float(value)!r}f" for value in values)
