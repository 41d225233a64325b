"""What the draft model costs, and what it adds."""
