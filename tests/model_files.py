"""Small model files in every format, written from known numbers."""

import struct

import numpy as np

PHONES = ["AA", "B", "SIL"]
STATES = 3 * len(PHONES)

ARPA = """\\data\\
ngram 1=5
ngram 2=4
ngram 3=2

\\1-grams:
-99\t<s>\t-0.5
-0.8\t</s>
-0.4\tbaa\t-0.25
-0.6\tab\t-0.125
-1.5\tbob

\\2-grams:
-0.3\t<s> baa\t-0.0625
-0.2\tbaa ab\t-0.75
-0.9\tbaa bob
-0.1\tab </s>

\\3-grams:
-0.05\t<s> baa ab
-0.01\tbaa ab </s>

\\end\\
"""

LEXICON = "baa B AA1\nbaa(2) B AA0 AA0 # drawn out\nab AA B\nbob B AA B\n"


def gaussians(codebooks=STATES):
    """Means and variances, [codebook, 2 Gaussians, 3 dimensions]."""
    random = np.random.default_rng(codebooks)
    shape = (codebooks, 2, 3)
    return random.normal(size=shape).round(3), random.uniform(0.5, 2, shape).round(3)


def weights():
    """[state, 2 Gaussians], as the logarithms that a sendump holds, and as shares."""
    logs = np.random.default_rng(0).integers(0, 16, (STATES, 2))
    shares = 1.0001 ** (-1024.0 * logs)
    return logs, shares / shares.sum(axis=1, keepdims=True)


def _pack(order, kind, values):
    return np.asarray(values).astype(order + kind).tobytes()


def write_sphinx(folder, codebooks=STATES, order="<", stored="counts", binary_mdef=False):
    """Two streams, of two dimensions and one, with the same weights."""
    folder.mkdir()

    def s3(name, sizes, values):
        header = b"s3\nversion 1.0\n  endhdr\n" + _pack(
            order, "i4", [0x11223344, *sizes, values.size]
        )
        (folder / name).write_bytes(header + _pack(order, "f4", values))

    for name, values in zip(("means", "variances"), gaussians(codebooks), strict=True):
        streams = [part.reshape(codebooks, -1) for part in np.split(values, [2], axis=2)]
        s3(name, [codebooks, 2, 2, 2, 1], np.hstack(streams))
    logs, shares = weights()
    if stored == "counts":
        s3("mixture_weights", [STATES, 2, 2], 50 * np.stack([shares, shares], axis=1))
    else:
        (folder / "sendump").write_bytes(_sendump(np.stack([logs.T, logs.T]), order, stored))
    (folder / "mdef").write_bytes(_binary_mdef(order) if binary_mdef else _text_mdef())
    return folder


def _sendump(logs, order, stored):
    settings = ["a title", "cluster_count 0"]
    body = _pack(order, "i4", [2, STATES]) + _pack(order, "u1", logs)
    if stored == "4 bits":
        settings[1:] = "cluster_count 15", "cluster_bits 4", "mixture_count 2", "model_count 9"
        indices = np.pad(15 - logs, [(0, 0), (0, 0), (0, 1)])
        body = bytes(range(15, -1, -1))
        body += _pack(order, "u1", indices[:, :, 0::2] | indices[:, :, 1::2] << 4)
    strings = [_pack(order, "i4", len(line) + 1) + line.encode() + b"\0" for line in settings]
    return b"".join(strings) + bytes(4) + body


def _text_mdef():
    rows = [f"{p} - - - n/a {i} {3 * i} {3 * i + 1} {3 * i + 2} N" for i, p in enumerate(PHONES)]
    return "\n".join(["# made for a test", "0.3", *rows, "B AA AA i n/a 1 3 4 5 N\n"]).encode()


def _binary_mdef(order):
    return b"".join(
        [
            b"BMDF" if order == "<" else b"FDMB",
            _pack(order, "i4", [1, 0, 3, 3, 3, STATES, STATES, 3, 3, 3, 0, 2]),
            "".join(f"{phone}\0" for phone in PHONES).encode().ljust(12, b"\0"),
            _pack(order, "i4", [[2, 0, 0], [1, 1, 0], [0, 2, 0]]),
            _pack(order, "i4", STATES),
            _pack(order, "u2", [6, 7, 8, 3, 4, 5, 0, 1, 2]),
        ]
    )


def _numbers(values):
    return " ".join(map(str, np.ravel(values)))


def write_htk(folder):
    """Each model's first Gaussian comes by macros, and its second in place."""
    folder.mkdir()
    (means, variances), shares = gaussians(), weights()[1]
    macros, models = ["~o <VECSIZE> 3<NULLD><MFCC><DIAGC>"], []
    for state in range(STATES):
        macros += [
            f'~u "u{state}" <MEAN> 3 {_numbers(means[state, 0])}',
            f'~m "m{state}" ~u "u{state}" <Variance> 3 {_numbers(variances[state, 0])} <GCONST> 1',
        ]
        if state % 3 == 0:
            models.append(f'~h "b-{PHONES[state // 3].lower()}+aa" <BEGINHMM> <NUMSTATES> 5')
        models.append(
            f'<STATE> {state % 3 + 2} <NUMMIXES> 3 <MIXTURE> 1 {shares[state, 0]} ~m "m{state}"\n'
            f"<MIXTURE> 3 {shares[state, 1]} <MEAN> 3 {_numbers(means[state, 1])}"
            f"<VARIANCE> 3 {_numbers(variances[state, 1])}"
        )
        if state % 3 == 2:
            models.append(f"<TRANSP> 5 {_numbers(np.eye(5))} <ENDHMM>")
    (folder / "macros").write_text("\n".join(macros))
    (folder / "hmmdefs").write_text("\n".join(models))
    return folder


def write_kaldi(folder, binary=False):
    """Each phone comes in two word positions, which share their densities."""
    folder.mkdir()
    names = ["<eps>", *(f"{phone.lower()}_{place}" for phone in PHONES for place in "BE"), "#0"]
    (folder / "phones.txt").write_text("".join(f"{name} {i}\n" for i, name in enumerate(names)))

    def integers(*values):
        packed = b"".join(struct.pack("<bi", 4, value) for value in values)
        return packed if binary else f"{_numbers(values)} ".encode()

    def floats(values):
        if not binary:
            return f" [ {_numbers(values)} ]\n".encode()
        kind = b"FV " if values.ndim == 1 else b"FM "
        return kind + integers(*values.shape) + _pack("<", "f4", values)

    triples = [(1 + phone, s, phone // 2 * 3 + s) for phone in range(6) for s in range(3)]
    parts = [b"\0B" * binary, b"<TransitionModel> <Topology> </Topology> <Triples> "]
    parts += [integers(len(triples), *np.ravel(triples)), b"</Triples> </TransitionModel> "]
    parts += [b"<DIMENSION> ", integers(3), b"<NUMPDFS> ", integers(STATES)]
    for shares, means, variances in zip(weights()[1], *gaussians(), strict=True):
        parts += [b"<DiagGMM> <GCONSTS> ", floats(shares), b"<WEIGHTS> ", floats(shares)]
        parts += [b"<MEANS_INVVARS> ", floats(means / variances)]
        parts += [b"<INV_VARS> ", floats(1 / variances), b"</DiagGMM> "]
    (folder / "final.mdl").write_bytes(b"".join(parts))
    return folder
