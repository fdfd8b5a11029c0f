"""The command line, and all that runs before or beside the daemon."""
