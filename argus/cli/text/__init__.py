"""How the command line prints things."""
