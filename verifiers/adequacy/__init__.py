"""How well the tests hold a change: which of its lines they run, and which of its hunks they would miss."""
