"""A mission: its spec, its events, the state that they fold into, and the rules that judge its work."""
