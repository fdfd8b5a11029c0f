"""Plain text, a sentence a line."""

import re
from collections.abc import Iterable
from pathlib import Path

from misheard.models.text.normalise import tokenise
from misheard.offline.corpus import nist
from misheard.offline.corpus.files import InputFile, open_file
from misheard.offline.corpus.table import has_header, read_table
from misheard.offline.corpus.transcript import Transcript

_NOT_PROSE = re.compile(r'\[?\{\s*"|\\data\\')  # JSON and ARPA, which are easily given by mistake
_ID = re.compile(r"(?=.*[0-9]).*([^\W\d]|[-/])|[0-9]+[.)]$")  # utt7, 19-198-0001, 12.
_LETTER = re.compile(r"[^\W\d]")


def read_sentences(path: Path) -> list[list[str]]:
    """The tokens of each line that has any. The ids in a file of references are not words."""
    file = open_file(path)
    lines = [line for _, line in file.lines()]
    if _NOT_PROSE.match("".join(lines[:3])) or any("\0" in line for line in lines):
        raise file.error(None, "not plain text; expected a sentence a line")
    listing = _as_listing(file)
    texts = lines if listing is None else (transcript.text for transcript in listing)
    sentences = [tokens for tokens in map(tokenise, texts) if tokens]
    if not sentences:
        raise file.error(None, "has no words; expected a sentence a line")
    return sentences


def _as_listing(file: InputFile) -> Iterable[Transcript] | None:
    if has_header(file):
        return read_table(file)
    if reader := {"stm": nist.read_stm, "trn": nist.read_trn}.get(nist.line_format(file) or ""):
        return reader(file)
    if not all(_ID.match(line.split(maxsplit=1)[0]) for _, line in file.lines()):
        return None
    listing = list(nist.read_kaldi_text(file))
    is_distinct = len({line.name for line in listing}) == len(listing) > 1
    return listing if is_distinct and any(_LETTER.search(line.text) for line in listing) else None
