intent: Make moving_average() much faster for wide windows, with the same results.
verify:
  - python -m pytest -q
  - {kind: metric, run: python bench.py, better: lower, margin: 50%}
