"""The control plane. Deterministic: each decision follows from history alone."""
