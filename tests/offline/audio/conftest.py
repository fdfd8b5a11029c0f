import shutil

import pytest

from tests.synthetic.speech import Speaker


@pytest.fixture(scope="session")
def say():
    """Turns a sentence into clear speech."""
    if not shutil.which("flite"):
        pytest.skip("needs flite")
    return Speaker("clear", "slt", stretch=1, pitch=1, tract=1).say
