"""Measuring how well the scores do."""
