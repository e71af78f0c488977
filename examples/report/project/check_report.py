"""The saved results and every figure in the report must match a fresh run."""

import json
import re
from pathlib import Path

from experiment import results

truth = results()
if json.loads(Path("results.json").read_text()) != truth:
    raise SystemExit("results.json is not what the experiment gives.")
stated = sorted(re.findall(r"^- (\w+): (\d\.\d+)", Path("REPORT.md").read_text(), re.MULTILINE))
if stated != sorted((name, f"{rate:.3f}") for name, rate in truth.items()):
    raise SystemExit(f"The report states {stated}, and the experiment gives {truth}.")
