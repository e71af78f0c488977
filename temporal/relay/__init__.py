"""The only way to the embedded server. That has no authentication, so the relay lets in the owner's connections alone.

The relay is a program. It is given its listening sockets, starts the server, and passes a connection on only if the
peer is this user and, for the UI, names a loopback host. It and the server end together, so that its process id stands
for both. `protection.py` says how the server's own ports are kept from other users.
"""

LOOPBACK = "127.0.0.1"
