"""A support agent for a small kitchenware shop, with and without the gate."""
