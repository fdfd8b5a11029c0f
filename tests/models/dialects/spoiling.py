"""Seeded damage, for fuzzing readers."""

ODD_VALUES = [
    *(None, True, 0, -1, 2**63, 1e308, -1e308, float("nan"), float("inf"), 1e-320),
    *("", " ", "nan", "1e999", "1s", "x" * 3000, "\x00", "[_", "中", "channel-1", "punctuation"),
    *([], {}, [[]], [{}], [None], {"a": 1}, ["a"], [0, 0]),
]
ODD_BYTES = [
    b"",
    b"\n",
    b"\r",
    b'"',
    b"{",
    b"}",
    b"(",
    b",",
    b";",
    b"\t",
    b" ",
    b"*",
    b"\xff",
    b"\0",
]


def spoil_value(data, rng):
    """A copy with one value replaced, dropped or repeated."""
    if not isinstance(data, dict | list | tuple) or not data or rng.random() < 0.05:
        return rng.choice(ODD_VALUES)
    copy = dict(data) if isinstance(data, dict) else list(data)
    key = rng.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    luck = rng.random()
    if luck < 0.15:
        del copy[key]
    elif luck < 0.3 and isinstance(copy, list):
        copy.append(copy[key])
    else:
        copy[key] = spoil_value(copy[key], rng)
    return copy


def spoil_bytes(data, rng):
    """A copy with a few bytes replaced, or with its end cut off."""
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        rest = data[at + rng.randrange(3) :] if rng.random() < 0.9 else b""
        data = data[:at] + rng.choice([*ODD_BYTES, rng.randbytes(1), rng.randbytes(2)]) + rest
    return data
