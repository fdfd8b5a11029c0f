"""The kinds of evidence that a record may carry beyond its bare text."""

from enum import IntFlag

from msgspec.structs import replace

from misheard.models.record import Part, Record, Word


class Evidence(IntFlag):
    CONFIDENCE = 1
    TIMES = 2
    NBEST = 4
    PHONES = 8

    @property
    def parts(self) -> frozenset[Part]:
        """The parts of a record that this evidence comes in."""
        optional = {Part.NBEST: Evidence.NBEST, Part.PHONES: Evidence.PHONES}
        return frozenset({Part.WORDS, *(part for part, kind in optional.items() if kind in self)})


def keep_only(record: Record, evidence: Evidence) -> Record:
    """The record as a recogniser that sent just this evidence would have sent it."""
    timed, scored = Evidence.TIMES in evidence, Evidence.CONFIDENCE in evidence
    words = tuple(
        Word(
            word.word,
            word.start if timed else None,
            word.end if timed else None,
            word.confidence if scored else None,
        )
        for word in record.words or ()
    )
    return replace(
        record,
        words=words,
        nbest=record.nbest if Evidence.NBEST in evidence else None,
        phones=record.phones if Evidence.PHONES in evidence else None,
    )
