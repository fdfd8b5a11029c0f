"""The one text normaliser."""
