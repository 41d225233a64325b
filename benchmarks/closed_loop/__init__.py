"""A real model in the demo's shop, with and without the gate: `make closed-loop`."""
