"""docs/records.md says what the code does."""

import json
import re
from pathlib import Path

import msgspec

from misheard.models.result import Result
from misheard.models.text.normalise import tokenise
from misheard.models.wire import decode_message

PAGE = (Path(__file__).parents[3] / "docs/records.md").read_text(encoding="utf-8")


def test_the_example_record_and_result():
    record, result = re.findall(r"```json\n(.*?)```", PAGE, re.DOTALL)
    assert decode_message(record.encode())[0].parts == ("words", "nbest", "phones")
    decoded = msgspec.json.decode(result, type=Result)
    assert json.loads(msgspec.json.encode(decoded)) == json.loads(result)


def test_the_table_of_tokens():
    rows = PAGE.split("| written | tokens |\n|---|---|\n")[1].split("\n\n")[0].splitlines()
    for row in rows:
        written, tokens = (re.findall("`(.*?)`", cell) for cell in row.split("|")[1:3])
        assert {" ".join(tokenise(text)) for text in written} == {"".join(tokens)}
