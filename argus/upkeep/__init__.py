"""Looking after a home: audit, garbage collection and diagnosis. These need both the client and the worker's code."""
