"""The files that users write: the configuration and contracts."""
