"""From the history of an older version's run to the input of a run of this one. Histories are read, never replayed."""
