intent: Make fit() reach the target loss in much less time.
verify:
  - {kind: metric, run: python race.py, better: lower, margin: 50%}
  - {kind: diff, allow: [fitting.py]}
