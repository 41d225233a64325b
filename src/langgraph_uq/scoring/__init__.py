"""The parts that `Monitor` puts together, and the caches that make it quick."""
