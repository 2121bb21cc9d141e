"""Builds the extension, with one copy of the C kernels per instruction set."""

import os
import platform
import runpy
import shutil
from concurrent.futures import ThreadPoolExecutor
from glob import glob

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

FLAGS = runpy.run_path("cbss/_support/flags.py")
KERNEL_FLAGS = [*FLAGS["EXACT"], "-O3", "-g0", "-fvisibility=hidden", "-Wall", "-Wextra"]
# gcc needs telling to unroll the small sizes fully; clang ignores this.
KERNEL_FLAGS += ["--param=max-completely-peeled-insns=2000", "-Wno-unused-command-line-argument"]
KERNEL_FLAGS += os.environ.get("CBSS_CFLAGS", "").split()
# The iterative solvers have no twin, so their sums may be reordered to fill the vectors.
SOLVERS = "csrc/joint", "csrc/scores"
SOLVER_FLAGS = ["-fassociative-math", "-fno-signed-zeros", "-ffp-contract=fast"]

INSTRUCTION_SETS = FLAGS["INSTRUCTION_SETS"] if platform.machine() == "x86_64" else {"scalar": []}

PER_INSTRUCTION_SET = sorted(glob("csrc/**/*_[fc][0-9]*.c", recursive=True))
STREAMS = glob("csrc/cbss_[fc][0-9]*.c")
BUILT_ONCE = sorted(set(glob("csrc/**/*.c", recursive=True)) - set(PER_INSTRUCTION_SET))


class BuildKernels(build_ext):
    def compile_kernel(self, source, instruction_set):
        flags = KERNEL_FLAGS + INSTRUCTION_SETS[instruction_set]
        return self.compiler.compile(
            [source],
            output_dir=os.path.join(self.build_temp, instruction_set),
            macros=[("CBSS_ISA", f"_{instruction_set}")],
            extra_postargs=flags + (SOLVER_FLAGS if source.startswith(SOLVERS) else []),
        )[0]

    def build_extension(self, extension):
        jobs = [(source, name) for name in INSTRUCTION_SETS for source in PER_INSTRUCTION_SET]
        jobs = [job for job in jobs if job[1] != "avx512" or job[0] not in STREAMS]
        jobs += [(source, "scalar") for source in BUILT_ONCE]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            extension.extra_objects = list(pool.map(lambda job: self.compile_kernel(*job), jobs))
        super().build_extension(extension)


class BuildWithHeaders(build_py):
    """Users' rules are compiled against the headers."""

    def run(self):
        super().run()
        headers = os.path.join(self.build_lib, "cbss", "include")
        shutil.copytree("csrc", headers, ignore=shutil.ignore_patterns("*.c"), dirs_exist_ok=True)


core = Extension(
    "cbss._core",
    ["cbss/_core.pyx"],
    include_dirs=["csrc"],
    depends=glob("csrc/**/*.[ch]", recursive=True),
    extra_compile_args=["-O2", "-g0"],
)
setup(
    ext_modules=cythonize([core], build_dir="build"),
    cmdclass={"build_ext": BuildKernels, "build_py": BuildWithHeaders},
)
