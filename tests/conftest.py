"""Fixtures that tests of every package share."""

from pathlib import Path

import pytest

from misheard.offline.demo import files

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """Public corpora and other tools' files, which are kept beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs the public corpora and samples in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def small_bundle(tmp_path_factory):
    """The path of a bundle built from the demo's synthetic speech."""
    from misheard.models.bundle import save_bundle
    from misheard.offline.corpus.reading import read_corpus
    from misheard.offline.corpus.sentences import read_sentences
    from misheard.offline.training.build import Recipe, build_bundle

    recipe = Recipe(
        read_corpus([files.TRAINING]),
        lexicon=files.LEXICON,
        sentences=read_sentences(files.SENTENCES),
    )
    path = tmp_path_factory.mktemp("bundle")
    save_bundle(build_bundle(recipe), path)
    return path


@pytest.fixture(scope="session")
def small_corpus():
    """The path of other speakers' records, with all three parts and references."""
    return files.NORMAL
