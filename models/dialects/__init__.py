"""Translations from each recogniser's own output into records."""
