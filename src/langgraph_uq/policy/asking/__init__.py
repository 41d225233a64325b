"""Whether to ask the user, about what, and in which words."""
