"""SymPy solves each problem, and must find exactly the roots that it gives."""

import json
import re
from pathlib import Path

import sympy

x = sympy.Symbol("x")
for line in Path("problems.jsonl").read_text().splitlines():
    problem = json.loads(line)
    # SymPy's parser evaluates its input, so only arithmetic is let through.
    if not re.fullmatch(r"[-+*x0-9 ()=]+", problem["equation"]):
        raise SystemExit(f"Not an equation: {line}")
    left, right = map(sympy.sympify, problem["equation"].split("="))
    if sympy.degree(left - right, x) != 2 or set(sympy.solve(left - right, x)) != set(problem["roots"]):
        raise SystemExit(f"Wrong: {line}")
