"""The dashboard: a thin layer over the client, for a browser on this machine.

Pages are rendered here and only read. Every change goes through the JSON API, from the page's script as from yours.
"""
