intent: >
  Write at least five different quadratic equations in x with whole-number roots, as problems.jsonl.
  Each line has an `equation` such as "x**2 - 5*x + 6 = 0", and all its `roots`.
verify:
  - kind: data
    path: problems.jsonl
    min_records: 5
    unique: [equation]
    schema:
      type: object
      required: [equation, roots]
      properties:
        equation: {type: string, pattern: "^[-+*x0-9 ()]+=[-+*x0-9 ()]+$"}
        roots: {type: array, minItems: 1, items: {type: integer}}
  - python check_answers.py
