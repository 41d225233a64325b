"""Commands that measure the figures in docs/, on the runs in LANGGRAPH_UQ_DATA."""
