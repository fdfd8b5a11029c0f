"""Rejecting speech that is outside a recogniser's grammar: `python -m tests.bench.rejection`.

docs/rejection.md has the method.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from misheard.models.bundle import load_bundle
from misheard.models.policy import Policy
from misheard.models.scorer import Scorer
from misheard.offline.demo.processes import build_arguments
from tests.bench.harness import MISHEARD
from tests.bench.rejection_data import held_out_trial, tuning_trial

ACCEPTED_IN_TUNING = 0.95  # the target is 0.9, and new voices will do worse

# Both run from strict to lenient.
SETTINGS = np.arange(1, 20) / 20
"""The values of --max-wrong-accepted to choose from."""
THRESHOLDS = np.arange(100, -1, -1) / 100


def main():
    tuning, trial = tuning_trial(), held_out_trial()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bundle")
        subprocess.run([MISHEARD, *build_arguments(path)], check=True)
        bundle = load_bundle(path)

        def misheard(setting):
            scorer = Scorer(bundle, Policy(max_wrong_accepted=setting))
            return lambda records: [result.accept for result in scorer.score_many(records)]

        def without_phones(setting):
            accepts = misheard(setting)
            return lambda records: accepts([replace(record, phones=None) for record in records])

        default = Policy().max_wrong_accepted
        methods = {f"Misheard, {setting}": misheard(setting) for setting in (default, 2 * default)}
        for name, method, settings in (
            ("Misheard", misheard, SETTINGS),
            ("Misheard without phones", without_phones, SETTINGS),
            ("PocketSphinx's least word confidence", own_confidence(np.min), THRESHOLDS),
            ("PocketSphinx's mean word confidence", own_confidence(np.mean), THRESHOLDS),
        ):
            chosen = tuned(method, settings, tuning)
            methods[f"{name}, tuned to {chosen}"] = method(chosen)
        methods["accepting whatever has words"] = own_confidence(np.min)(0)
        print_table("Training voices", methods, tuning)
        print_table("Test voices", methods, trial)


def own_confidence(summary):
    """What users do today: a threshold on the recogniser's word confidences."""

    def accepts(record, threshold):
        return bool(record.words) and summary([w.confidence for w in record.words]) >= threshold

    return lambda threshold: lambda records: [accepts(record, threshold) for record in records]


def tuned(method, settings, trial):
    """The first setting that accepts enough of the right commands, or else the last."""
    right = recognised(trial.commands)
    enough = (s for s in settings if np.mean(method(s)(right)) >= ACCEPTED_IN_TUNING)
    return float(next(enough, settings[-1]))


def recognised(commands):
    return [r for r in commands if " ".join(word.word for word in r.words) == r.reference]


def print_table(title, methods, trial):
    right = recognised(trial.commands)
    columns = {
        "right commands accepted": (right, True),
        "other sentences rejected": (trial.chatter, False),
        "noise and silence rejected": (trial.no_speech, False),
        "one unknown word: rejected": (trial.near_misses, False),
        "misheard commands rejected": ([r for r in trial.commands if r not in right], False),
    }
    headings = (f"{name} (of {len(records)})" for name, (records, _) in columns.items())
    print(f"\n{title}\n| method | {' | '.join(headings)} |\n|---{'|---' * len(columns)}|")
    for name, accepts in methods.items():
        shares = (np.mean(np.equal(accepts(records), good)) for records, good in columns.values())
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |")


if __name__ == "__main__":
    main()
