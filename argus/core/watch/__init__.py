"""The watch's types and rules: what it is shown, what it finds, and which step is to blame."""
