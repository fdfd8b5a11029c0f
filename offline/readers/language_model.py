"""Language model files, told apart by their first bytes."""

import bz2
import gzip
import zlib
from pathlib import Path

from misheard.models.errors import MisheardError
from misheard.offline.readers import sphinx_lm
from misheard.offline.readers.arpa import read_arpa
from misheard.offline.readers.listing import Listing

_UNSUPPORTED = {
    b"iARPA": "IRSTLM's iARPA; convert it with compile-lm --text=yes",
    b"blmt": "an IRSTLM binary; convert it with compile-lm --text=yes",
    b"mmap lm ": "a KenLM binary; give the ARPA file that it was built from",
    b"\x11\0\0\0Darpa Trigram LM": "a Sphinx DMP; convert it with sphinx_lm_convert",
    b"\xd6\xfd\xb2\x7e": "an OpenFst graph; give the ARPA file that it was built from",
}


def read_language_model(path: Path) -> Listing:
    """Read ARPA (plain, gzip or bzip2) or Sphinx's binary format."""
    with path.open("rb") as file:
        head = file.peek(32)
        if head.startswith(sphinx_lm.MAGIC):
            return sphinx_lm.read_sphinx_lm(path)
        for magic, advice in _UNSUPPORTED.items():
            if head.startswith(magic):
                raise MisheardError(f"{path}: this is {advice}")
        try:
            if head.startswith(b"\x1f\x8b"):
                return read_arpa(gzip.GzipFile(fileobj=file), path)
            return read_arpa(bz2.BZ2File(file) if head.startswith(b"BZh") else file, path)
        except (OSError, EOFError, zlib.error) as error:
            raise MisheardError(f"{path}: cannot be unpacked: {error}") from error
