"""A mission's pull request, from the first push until it is merged or closed."""
