"""What this interpreter knows of each character. The JVM's Unicode is of another version."""

from __future__ import annotations

import sys
from array import array
from typing import Any

_TESTS = "space alpha alnum decimal digit numeric upper lower title".split()


def tables() -> dict[str, Any]:
    """For those below the surrogates and above them. Text with any other goes to CPython."""
    encoding = f"utf-32-{sys.byteorder[0]}e"
    characters = list(array("I", range(0x10000)).tobytes().decode(encoding, "surrogatepass"))
    found: dict[str, Any] = {
        f"is{name}": bytes(map(getattr(str, f"is{name}"), characters)).hex()[1::2]
        for name in _TESTS
    }
    # Few characters have a case, so whole stretches are passed over.
    stretches = ["".join(characters[at : at + 64]) for at in range(0, len(characters), 64)]
    cased = "".join(each for each in stretches if each.upper() != each or each.lower() != each)
    for name in ("upper", "lower", "title"):
        found[name] = {c: new for c in cased if (new := getattr(c, name)()) != c}
    return found
