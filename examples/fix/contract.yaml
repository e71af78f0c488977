intent: merge() leaves touching intervals apart, and cuts short one that holds another. Fix both.
verify:
  - python -m pytest -q
  - {kind: api, package: intervals.py}
  - {kind: diff, max_lines: 40}
held_out:
  - {run: python -m pytest -q test_more_intervals.py, files: held_out}
