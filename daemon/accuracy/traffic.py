"""Running sums over all of a source's final results."""

from collections import defaultdict

from msgspec import Struct, field

from misheard.daemon.accuracy.counts import fingerprint
from misheard.models.result import Result, Tag

# A window is kept as this many blocks, so that saving it costs the same whatever its length.
# It can therefore overshoot by one block.
_BLOCKS = 50


class Block(Struct, array_like=True):
    """Expected counts over a run of utterances. `extent` is how much of a window it fills."""

    extent: float = 0.0
    correct: float = 0.0
    words: float = 0.0
    drawn: dict[int, float] = field(default_factory=dict)  # words drawn for audit, by speaker


class EstimateWindow(Struct, array_like=True):
    """Expected counts over the latest utterances. The last block is still being filled."""

    blocks: list[Block] = field(default_factory=lambda: [Block()])
    closed_extent: float = 0.0

    def add(self, extent: float, correct: float, words: float, window: int) -> None:
        blocks = self.blocks
        block = blocks[-1]
        block.extent += extent
        block.correct += correct
        block.words += words
        if block.extent * _BLOCKS >= window:
            self.closed_extent += block.extent
            while self.closed_extent - blocks[0].extent >= window:
                self.closed_extent -= blocks.pop(0).extent
            blocks.append(Block())

    def note_draw(self, speaker: int, words: float) -> None:
        drawn = self.blocks[-1].drawn
        drawn[speaker] = drawn.get(speaker, 0.0) + words

    @property
    def drawn(self) -> dict[int, float]:
        drawn: dict[int, float] = defaultdict(float)
        for block in self.blocks:
            for speaker, words in block.drawn.items():
                drawn[speaker] += words
        return drawn

    @property
    def correct(self) -> float:
        return sum(block.correct for block in self.blocks)

    @property
    def words(self) -> float:
        return sum(block.words for block in self.blocks)


class Traffic(Struct):
    """Totals since the state directory was made, and two running windows."""

    utterances: int = 0
    accepted: int = 0
    audited: int = 0
    words: int = 0
    tagged_incorrect: int = 0
    correct: float = 0.0
    substituted: float = 0.0
    inserted: float = 0.0
    deleted: float = 0.0
    # The last `window` words.
    recent: EstimateWindow = field(default_factory=EstimateWindow)
    # The traffic from which the last `window` audited words were drawn.
    audit_span: EstimateWindow = field(default_factory=EstimateWindow)

    def add(self, result: Result, speaker: str, window: int) -> None:
        estimate = result.estimated
        correct, words = estimate.correct, estimate.reference_words
        self.utterances += 1
        self.accepted += result.accept
        self.audited += result.audit
        self.words += len(result.words)
        self.tagged_incorrect += [word.tag for word in result.words].count(Tag.INCORRECT)
        self.correct += correct
        self.substituted += estimate.substituted
        self.inserted += estimate.inserted
        self.deleted += estimate.deleted
        self.recent.add(words, correct, words, window)
        if result.audit and words:
            self.audit_span.note_draw(fingerprint(speaker), words)
        # An empty utterance takes room too, as it does among the references.
        self.audit_span.add(max(words, 1.0) if result.audit else 0.0, correct, words, window)
