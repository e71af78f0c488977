"""The activities that reach a forge. Each one that writes there looks first whether it has been done."""
