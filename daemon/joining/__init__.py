"""Joining the parts of utterances, which come as separate messages in any order."""

from misheard.daemon.joining.files import join_records

__all__ = ["join_records"]
