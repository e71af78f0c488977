"""The activities that only campaigns call."""
