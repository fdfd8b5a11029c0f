"""HTK's text model files (`hmmdefs`, with `macros` and `tiedlist` if they lie beside it)."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from misheard.models.arrays import Doubles
from misheard.models.errors import MisheardError
from misheard.offline.corpus.files import open_file
from misheard.offline.readers.fields import read_fields
from misheard.offline.readers.mixtures import AcousticModel, Mixture, pool_states

_TOKEN = re.compile(r'~[a-z]|<[^<>\s]*>|"(?:[^"\\\n]|\\.)*"|[^\s<]+')
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")
_UNSUPPORTED = {
    "<INVCOVAR>": "full covariances",
    "<LLTCOVAR>": "full covariances",
    "<XFORM>": "transformed covariances",
    "<TMIX>": "tied mixtures",
    "<DPROB>": "discrete densities",
    "<STREAM>": "several feature streams",
}
Part = TypeVar("Part")


class _Parser:
    """Recursive descent over tokens. Only states' densities are kept."""

    def __init__(self) -> None:
        self.macros: dict[tuple[str, str], Any] = {}
        self.mixtures: list[Mixture] = []
        self.models: dict[str, list[int]] = {}

    def read(self, path: Path) -> None:
        with path.open("rb") as file:
            if b"\0" in file.read(4096):
                raise MisheardError(f"{path}: binary HTK models are not read; save as text in HHEd")
        self.path, self.text = path, open_file(path).text()
        self.tokens = _TOKEN.finditer(self.text)
        self.token, self.position = "", 0
        self.take()
        definitions: dict[str, Callable[[], Any]] = {
            "~s": self.state,
            "~m": self.gaussian,
            "~u": lambda: self.vector("<MEAN>"),
            "~v": lambda: self.vector("<VARIANCE>"),
        }
        while self.token:
            kind = self.take()
            if kind == "~h":
                name = self.name()
                self.models[name] = self.model()
            elif kind in definitions:
                name = self.name()
                self.macros[kind, name] = definitions[kind]()

    def error(self, cause: str) -> MisheardError:
        line = self.text.count("\n", 0, self.position) + 1
        return MisheardError(f"{self.path}, line {line}: {cause}")

    def take(self) -> str:
        """Move on by one token. At the end of the file `token` is empty."""
        taken, match = self.token, next(self.tokens, None)
        self.token, self.position = (match[0], match.start()) if match else ("", len(self.text))
        if self.token.startswith("<"):
            self.token = self.token.upper()
            if self.token in _UNSUPPORTED:
                raise self.error(f"models with {_UNSUPPORTED[self.token]} are not read")
        return taken

    def skip(self, token: str) -> bool:
        return self.token == token and bool(self.take())

    def number(self) -> float:
        try:
            value = float(self.token)
        except ValueError:
            raise self.error("expected a number") from None
        self.take()
        return value

    def name(self) -> str:
        """HTK writes bytes outside ASCII as octal escapes."""

        def unescape(match: re.Match[bytes]) -> bytes:
            return bytes([int(match[1], 8)]) if len(match[1]) == 3 else match[1]

        quoted = self.take().removeprefix('"').removesuffix('"')
        return _ESCAPE.sub(unescape, quoted.encode()).decode(errors="replace")

    def shared(self, kind: str, read_in_place: Callable[[], Part]) -> Part:
        """A part that is either a macro's name or written out."""
        if not self.skip(kind):
            return read_in_place()
        name = self.name()
        if (kind, name) not in self.macros:
            raise self.error(f"the macro {kind} {name} is not defined")
        part: Part = self.macros[kind, name]
        return part

    def vector(self, tag: str) -> Doubles:
        if not self.skip(tag):
            raise self.error(f"expected {tag}")
        size = self.number()
        values: list[float] = []
        while len(values) < size:
            values.append(self.number())
        return np.array(values)

    def gaussian(self) -> tuple[Doubles, Doubles]:
        if self.skip("<RCLASS>"):
            self.number()
        mean = self.shared("~u", lambda: self.vector("<MEAN>"))
        variance = self.shared("~v", lambda: self.vector("<VARIANCE>"))
        if self.skip("<GCONST>"):
            self.number()
        return mean, variance

    def state(self) -> int:
        """The index of the state's mixture."""
        if self.skip("<NUMMIXES>"):
            self.number()
        weights, gaussians = [], []
        while self.skip("<MIXTURE>"):
            self.number()
            weights.append(self.number())
            gaussians.append(self.shared("~m", self.gaussian))
        if not gaussians:
            weights, gaussians = [1.0], [self.shared("~m", self.gaussian)]
        if len({len(vector) for gaussian in gaussians for vector in gaussian}) > 1:
            raise self.error("the means and variances of a state differ in length")
        means, variances = map(np.array, zip(*gaussians, strict=True))
        self.mixtures.append(Mixture(np.array(weights)[:, None], means, variances))
        return len(self.mixtures) - 1

    def model(self) -> list[int]:
        states = []
        while not self.skip("<ENDHMM>"):
            if self.token in ("", "~h"):
                raise self.error("expected <ENDHMM>")
            if self.take() == "<STATE>":
                self.number()
                states.append(self.shared("~s", self.state))
        return states


def read_htk(path: Path) -> AcousticModel:
    parser = _Parser()
    macros, tiedlist = path.with_name("macros"), path.with_name("tiedlist")
    if macros.is_file() and macros != path:
        parser.read(macros)
    parser.read(path)
    models = dict(parser.models)
    if tiedlist.is_file():
        aliases = (fields for _, fields in read_fields(tiedlist) if fields[-1] in parser.models)
        models.update({fields[0]: parser.models[fields[-1]] for fields in aliases})
    uses = (
        (_centre(name), place, mixture)
        for name, states in models.items()
        for place, mixture in enumerate(states)
    )
    return pool_states(path, parser.mixtures, uses)


def _centre(triphone: str) -> str:
    """`left-centre+right`, where either context may be missing."""
    return triphone.split("-", 1)[-1].split("+", 1)[0] or triphone
