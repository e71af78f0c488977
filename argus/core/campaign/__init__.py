"""A campaign: its backlog, its budget, and what it does next."""
