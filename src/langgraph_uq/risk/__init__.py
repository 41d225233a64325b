"""From measurements to probabilities: the critic, its calibration file, and the ledger."""
