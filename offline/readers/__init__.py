"""Readers of lexicons, language models and acoustic models."""
