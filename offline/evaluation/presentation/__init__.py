"""A report, as tables for the terminal and as a page."""
