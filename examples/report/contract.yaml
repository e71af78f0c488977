intent: >
  First save the output of experiment.py as results.json. Then write REPORT.md, with a Method and a Results
  section, giving each strategy's rate on a line of its own, as in "- stay: 0.250".
quick:
  - {kind: data, path: results.json, schema: {type: object, required: [stay, switch]}}
verify:
  - {kind: file, path: REPORT.md, contains: ["## Method", "## Results"]}
  - python check_report.py
