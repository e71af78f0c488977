"""A session: one role's conversation with a model, and the rules that bound it."""
