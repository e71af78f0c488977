"""What Argus keeps: content by hash, the journal and credentials."""
