import pytest

from misheard.daemon.scoring import Pool
from misheard.daemon.settings import Scoring
from misheard.offline.corpus.reading import read_corpus
from tests.brokers import Mosquitto


@pytest.fixture
def mosquitto(tmp_path):
    with Mosquitto(tmp_path) as broker:
        yield broker


@pytest.fixture(scope="session")
def utterances(small_corpus):
    """Records with all three parts and references."""
    return read_corpus([small_corpus])


@pytest.fixture(scope="session")
def pool(small_bundle):
    return Pool(Scoring({None: small_bundle}))


@pytest.fixture(scope="session")
def scorer(pool):
    return pool.scorers.of("ivr")
