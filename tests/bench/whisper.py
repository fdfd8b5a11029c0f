"""Confidences for Whisper's words, with and without a phone recogniser beside it.

    python -m tests.bench.whisper FOLDER --python WHISPER_PYTHON --model WHISPER_MODEL

docs/whisper.md has the method. Decoding is kept in FOLDER, so a run that is stopped can be resumed.
"""

import json
import subprocess
from pathlib import Path

import click
import numpy as np

from tests.bench.harness import MISHEARD
from tests.bench.recordings import AUDIO, recordings

DECODE = Path(__file__).with_name("whisper_decode.py")
BATCH = 20
METHODS = ("misheard", "kaldi_style", "recogniser_calibrated", "recogniser_raw")


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--python", required=True, help="A Python that has faster-whisper and soundfile.")
@click.option("--model", required=True, help="A model converted for faster-whisper.")
@click.option("--train-minutes", default=np.inf, help="Use only this much training audio.")
@click.option("--test-minutes", default=np.inf, help="Use only this much test audio.")
@click.option("--decode-only", is_flag=True)
def main(folder, python, model, train_minutes, test_minutes, decode_only):
    for split, minutes in (("train", train_minutes), ("test", test_minutes)):
        audio = recordings(split, minutes)
        run(python, DECODE, model, folder / "whisper" / split, *audio)
        add_phones(audio, folder / "phones" / split)
    if not decode_only:
        compare(folder, "words", ["whisper"])
        compare(folder, "words-and-phones", ["whisper", "phones"])


def add_phones(audio, folder):
    folder.mkdir(parents=True, exist_ok=True)
    lines = (line for path in folder.iterdir() for line in path.read_text().splitlines())
    done = {json.loads(line)["id"] for line in lines}
    left = [path for path in audio if path.stem not in done]
    for first in range(0, len(left), BATCH):
        out = folder / f"{left[first].stem}.jsonl"
        run(MISHEARD, "listen", "--phones-only", "--out", out, *left[first : first + BATCH])


def compare(folder, name, parts):
    def labels(split):
        return "--references", AUDIO / f"{split}.text", "--speakers", "^[^-]+"

    bundle = folder / f"{name}.bundle"
    corpus = (f"--corpus={folder / part / 'train'}" for part in parts)
    print(run(MISHEARD, "build", "--out", bundle, *corpus, *labels("train")))
    test = (folder / part / "test" for part in parts)
    output = run(MISHEARD, "evaluate", "--bundle", bundle, *test, *labels("test"), "--json")
    (folder / f"{name}.json").write_text(output)
    report = json.loads(output)
    print(f"{name}: {report['utterances']} test utterances, {report['words']} words")
    print("| method | NCE | ROC AUC | calibration error |\n|---|---|---|---|")
    for method in METHODS:
        quality = report["methods"][method]
        nce = "{value:.3f} ({low:.3f} to {high:.3f})".format(**quality["nce"])
        auc, error = quality["roc_auc"]["value"], quality["calibration_error"]["value"]
        print(f"| {method} | {nce} | {auc:.3f} | {error:.3f} |")


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


if __name__ == "__main__":
    main()
