"""The real sclite, as an oracle."""

import re
import subprocess


def _run(directory, *arguments):
    command = ["sctk", "sclite", *arguments, "-s", "-f", "0"]
    done = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=True)
    return done.stdout


def _numbered(sentences):
    """Tokens as plain names, since sclite gives brackets, hyphens and the like a meaning."""
    names = {}
    return [[names.setdefault(token, f"w{len(names)}") for token in s] for s in sentences]


def sclite_edits(directory, references, hypotheses):
    """Each pair's alignment, as a string of C, S, I and D."""
    sentences = _numbered([*references, *hypotheses])
    for name, side in ("ref", sentences[: len(references)]), ("hyp", sentences[len(references) :]):
        lines = (f"{' '.join(tokens)} (s_{number})\n" for number, tokens in enumerate(side))
        (directory / name).write_text("".join(lines))
    sgml = _run(directory, "-r", "ref", "-h", "hyp", "-i", "spu_id", "-o", "sgml", "stdout")
    paths = dict(re.findall(r'<PATH id="\(s_(\d+)\)"[^>]*>\n(.*?)</PATH>', sgml, re.DOTALL))
    return ["".join(re.findall(r"([CSID]),", paths[str(n)])) for n in range(len(references))]


def sclite_nce(directory, references, hypotheses, confidences):
    """The NCE of the tokens' confidences, as sclite prints it."""
    sentences = _numbered([*references, *hypotheses])
    stm, ctm = [], []
    for number, values in enumerate(confidences):
        tokens = sentences[len(references) + number]
        stm.append(f"u{number:06} A s 0 99999 {' '.join(sentences[number])}\n")
        for time, (token, value) in enumerate(zip(tokens, values, strict=True)):
            ctm.append(f"u{number:06} A {time} 0.5 {token} {value:.9f}\n")
    (directory / "ref").write_text("".join(stm))
    (directory / "hyp").write_text("".join(ctm))
    table = _run(directory, "-r", "ref", "stm", "-h", "hyp", "ctm", "-o", "sum", "stdout")
    return float(re.search(r"Sum/Avg.*\| *(\S+) *\|", table)[1])
