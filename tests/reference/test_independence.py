"""The reference stands without the C core."""

import subprocess
import sys

import cbss

# A bare package stands in for cbss/__init__.py, which imports the compiled separators.
PROGRAM = """
import sys, types
sys.modules["cbss"] = types.ModuleType("cbss")
sys.modules["cbss"].__path__ = sys.argv[1:]
import cbss.reference
print(*sys.modules)
"""


def test_it_imports_nothing_compiled_and_nothing_that_runs_a_sweep():
    command = [sys.executable, "-c", PROGRAM, *cbss.__path__]
    loaded = set(subprocess.check_output(command, text=True).split())
    assert "cbss.reference.sweep" in loaded
    assert not {"cbss._core", "cbss.lab.run"} & loaded
