"""Learning from recorded runs."""
