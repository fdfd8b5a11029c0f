"""Recognisers' output files and reference transcripts, read into joined records."""
