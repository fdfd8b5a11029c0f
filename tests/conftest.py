"""Fixtures that tests of every package share."""

from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """Public corpora and other tools' files, which are kept beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs the public corpora and samples in ../shared")
    return SHARED
