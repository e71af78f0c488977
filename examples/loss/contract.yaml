intent: Lower the validation loss of the character model in model.py.
constraints: [Learn only from the text that train() is given.]
verify:
  - {kind: metric, run: python evaluate.py, better: lower, margin: 2%, runs: 1, keep_improving: true}
  - {kind: diff, allow: [model.py]}
max_tokens: 1M
