"""`misheard build --state`, on what a real engine has collected."""

import re

import pytest

from misheard.daemon.scoring import Pool
from misheard.daemon.settings import Scoring
from misheard.models.bundle import load_bundle
from misheard.models.policy import Policy
from misheard.models.record import Part
from tests.daemon.rig import Rig
from tests.daemon.traffic import message
from tests.offline.cli.test_build import build, built, made_up


def collect(state, audit_rate=0.05, **records_by_source):
    rig = Rig(
        state,
        Pool(Scoring(policy=Policy(audit_rate=audit_rate))),
        parts={None: frozenset({Part.WORDS})},
    )
    for source, records in records_by_source.items():
        for record in records:
            topic = f"{source}/{record['stream']}"
            said = {"id": record["id"], "reference": record.pop("reference")}
            rig.feed(message(record, f"misheard/in/{topic}"))
            rig.feed(message(said, f"misheard/ref/{topic}"))
    return state


def test_collected_references_beat_the_starter_model(tmp_path):
    def upside_down(record):
        return record | {"words": [w | {"confidence": -w["confidence"]} for w in record["words"]]}

    state = collect(tmp_path / "state", ivr=map(upside_down, made_up(150, 10)))
    result = build("--out", tmp_path / "bundle", "--state", state)
    assert re.search(
        r"On 2 held-out streams .* starter model: the new one is better", result.output
    )
    assert len(load_bundle(tmp_path / "bundle").development.speakers) == 8


def test_a_worse_bundle_does_not_replace_the_old_one(tmp_path):
    old = built(tmp_path, made_up(600, 12))
    state = collect(tmp_path / "state", ivr=made_up(40, 2, seed=1))
    result = build("--out", tmp_path / "bundle", "--state", state)
    assert result.exit_code == 1
    assert re.search("On the newest 8 utterances .* not better", result.output)
    assert load_bundle(tmp_path / "bundle").id == old.id


@pytest.mark.parametrize(
    ("speakers", "cause"),
    [
        ({}, "has no references"),
        ({"a": 3, "b": 3}, "sources a, b"),
        ({"a": 1}, "needs at least 10"),
    ],
)
def test_a_state_that_cannot_teach_says_why(tmp_path, speakers, cause):
    state = collect(tmp_path / "state", **{name: made_up(6, n) for name, n in speakers.items()})
    result = build("--out", tmp_path / "bundle", "--state", state)
    assert result.exit_code == 1
    assert cause in result.stderr


def test_complaints_do_not_lower_the_development_wcr(tmp_path):
    policy = Policy(audit_rate=0.5)
    usual = [r for r in made_up(300, 10) if policy.audits(r["stream"], r["id"])]
    bad = [r for r in made_up(300, 10, 1, 0.8) if not policy.audits(r["stream"], r["id"])]
    build(
        "--out", tmp_path / "bundle", "--state", collect(tmp_path / "state", 0.5, ivr=usual + bad)
    )
    assert load_bundle(tmp_path / "bundle").development.wcr == pytest.approx(0.81, abs=0.04)
