"""Whether a lexicon suits a corpus."""

from collections import Counter
from collections.abc import Container, Iterable
from itertools import chain

from misheard.models.errors import MisheardError
from misheard.models.language.model import Language
from misheard.offline.training.language import ENGLISH_LEXICON

# The English lexicon is full of names, so it knows many words of other languages by accident.
_ENGLISH_COVERAGE = 0.9
_MIN_COVERAGE = 0.5


def english_fits(sentences: Iterable[list[str]]) -> bool:
    """Whether PocketSphinx's English lexicon and models suit these references."""
    lines = ENGLISH_LEXICON.read_text(encoding="utf-8").splitlines()
    words = {line.partition(" ")[0] for line in lines}  # many times quicker than reading it whole
    return _coverage(words, sentences)[0] >= _ENGLISH_COVERAGE


def check_coverage(language: Language, sentences: Iterable[list[str]]) -> float:
    """The share of reference tokens that the recogniser can say. Raises if it is under half."""
    start, words = language.lexicon.variant_start.tolist(), language.vocabulary.words
    sayable = {word for i, word in enumerate(words) if start[i + 1] > start[i]}
    share, missing = _coverage(sayable, sentences)
    if share < _MIN_COVERAGE:
        raise MisheardError(
            f"the lexicon and language model cover only {share:.0%} of the references' words "
            f"(not {', '.join(missing)}): give the recogniser's own, or leave both out"
        )
    return share


def _coverage(known: Container[str], sentences: Iterable[list[str]]) -> tuple[float, list[str]]:
    """The share of tokens that are known, and the commonest few that are not."""
    counts = Counter(chain.from_iterable(sentences))
    missing = Counter({token: n for token, n in counts.items() if token not in known})
    share = 1 - missing.total() / max(counts.total(), 1)
    return share, [token for token, _ in missing.most_common(5)]
