"""Reporters that are copied into the sandbox. They run on the project's interpreter and import nothing of Argus."""
