intent: >
  The east depot is closing. With `python depot.py`, move all its stock to the north depot,
  except that damaged goods are scrapped, and then close it.
verify:
  - python check_state.py
  - {kind: diff, allow: [journal.txt]}
