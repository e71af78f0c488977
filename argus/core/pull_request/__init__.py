"""A pull request: what a forge says of it, what Argus does next, and what it writes there."""
