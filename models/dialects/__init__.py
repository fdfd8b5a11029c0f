"""Recognisers' own payloads, translated into records. To add one, write a module and list it."""

from typing import Protocol

from misheard.models.dialects import (
    aws_batch,
    aws_streaming,
    azure,
    deepgram,
    google,
    hermes,
    kaldi_gstreamer,
    nemo,
    pocketsphinx,
    sherpa_onnx,
    vosk,
    whisper,
    whisper_cpp,
    wyoming,
)
from misheard.models.dialects.document import Document
from misheard.models.record import Record


class Dialect(Protocol):
    """A module with these two functions."""

    def recognises(self, document: Document) -> bool: ...

    def translate(self, document: Document) -> list[Record]:
        """No records for a message that holds no speech, such as a status report."""


# The first that recognises a payload takes it.
DIALECTS: tuple[Dialect, ...] = (
    hermes,
    nemo,
    sherpa_onnx,
    pocketsphinx,
    azure,
    aws_batch,
    aws_streaming,
    deepgram,
    google,
    kaldi_gstreamer,
    whisper_cpp,
    whisper,
    vosk,
    wyoming,
)
