"""`python -m langgraph_uq` is the `langgraph-uq` command."""

from langgraph_uq.cli.app import main

main()
