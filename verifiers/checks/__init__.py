"""The built-in kinds of check, one to a file, and what they share."""
