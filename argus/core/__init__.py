"""Types and rules. Nothing here does I/O, reads a clock, draws a random number or imports Temporal."""
