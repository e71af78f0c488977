"""The activities that a mission's stages call."""
