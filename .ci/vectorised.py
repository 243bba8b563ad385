"""Checks that each run-time dispatched function uses AVX2 vectors, and calls nothing of Python's."""

import re
import subprocess
import sys
from pathlib import Path

import mirlink._kernels.dag

FUNCTION = re.compile(r"^\w+ <__pyx_f_\w+?_kernels_\d+(\w+)\.arch_x86_64_v3>:\n(.*?)\n\n", re.M | re.S)

checked, faults = 0, []
for library in sorted(Path(mirlink._kernels.dag.__file__).parent.glob("*.so")):
    listing = subprocess.run(["objdump", "-d", library], capture_output=True, text=True, check=True).stdout
    for name, body in FUNCTION.findall(listing):
        checked += 1
        if not re.search(r"\tv(?!mov|xor|broadcast|insert|extract|perm)\w+ .*%ymm", body):
            faults.append(f"{name} does no vector arithmetic")
        if re.search(r"\tcall .*<(__Pyx|_?Py)", body):
            faults.append(f"{name} calls Python")
print(f"{checked} dispatched functions checked")
sys.exit("\n".join(faults) if faults else not checked)
