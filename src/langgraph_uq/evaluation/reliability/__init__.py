"""The reliability profile of arXiv 2602.16666, and a harness that collects runs for it."""
