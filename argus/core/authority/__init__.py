"""What needs the operator's consent: effects, leases, permissions and waits."""
