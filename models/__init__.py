"""Records, tables and models. No network and no event loop."""
