"""The demo's synthetic data, which `python -m tests.synthetic` makes."""

from importlib.resources import files
from pathlib import Path

DATA = Path(str(files("misheard.offline.demo") / "data"))

GRAMMAR = DATA / "timetable.jsgf"
LEXICON = DATA / "timetable.dict"
SENTENCES = DATA / "sentences.txt"
"""Everyday commands, for the language model."""
TRAINING = DATA / "train.jsonl.gz"
MISMATCHED = DATA / "mismatched.jsonl.gz"
"""The training speakers in noise and outside the grammar, and no speech at all."""

# The three acts, by speakers who are not in the training files.
NORMAL = DATA / "normal.jsonl.gz"
HARDER = DATA / "harder.jsonl.gz"
NOISY = DATA / "noisy.jsonl.gz"
