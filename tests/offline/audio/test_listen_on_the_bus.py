import subprocess

import soundfile

from misheard.offline.audio.samples import SAMPLE_RATE, to_pcm
from misheard.offline.demo.files import GRAMMAR, LEXICON
from tests.brokers import Mosquitto, Probe
from tests.daemons import MISHEARD, Daemon

COMMAND = "when is the next train from london to manchester"


def test_audio_comes_back_as_tagged_words(say, small_bundle, tmp_path):
    soundfile.write(tmp_path / "command.flac", say(COMMAND), SAMPLE_RATE)
    chatter = to_pcm(say("somebody forgot her new bicycle"))
    with (
        Mosquitto(tmp_path) as broker,
        Daemon(tmp_path, broker.url, "--bundle", small_bundle),
        Probe(broker.port, "misheard/out/#") as probe,
    ):
        listen = [MISHEARD, "listen", "--grammar", GRAMMAR, "--lexicon", LEXICON]
        listen += ["--broker", broker.url, "--source", "desk"]
        subprocess.run([*listen, tmp_path / "command.flac", "--stream", "file"], check=True)
        subprocess.run([*listen, "-", "--stream", "microphone"], input=chatter, check=True)
        (command,) = probe.documents("misheard/out/desk/file", at_least=1)
        (overheard,) = probe.documents("misheard/out/desk/microphone", at_least=1)

    assert command["id"] == "command"
    assert command["evidence"] == ["words", "nbest", "phones"]
    assert [(word["word"], word["tag"]) for word in command["words"]] == [
        (word, "correct") for word in COMMAND.split()
    ]
    assert command["accept"]
    assert not overheard["accept"]
    assert "incorrect" in [word["tag"] for word in overheard["words"]]
