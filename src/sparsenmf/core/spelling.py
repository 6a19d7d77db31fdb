"""One spelling for the names of features that programs write in several ways."""

import re

# A substitution between its two neighbours. Where the middle base is repeated, it must agree.
_MUTATIONS = [
    re.compile(
        pattern.format(
            left="(?P<left>[ACGT])",
            old="(?P<old>[CT])",
            new="(?P<new>[ACGT])",
            right="(?P<right>[ACGT])",
            gap="[ _:,;|@.-]",
        ),
        re.IGNORECASE,
    )
    for pattern in (
        r"{left}[\[(.]{old}[>/.]{new}[\]).]{right}",  # A[C>A]G, and A.C.A.G as R mends it
        r"{old}>?{new}{gap}{left}(?:(?P=old)|[._]){right}",  # C>A ACG, CA A.G
        r"{left}{old}{right}{gap}(?P=old)>{new}",  # ACG C>A
        r"{left}{old}{right}>(?P=left){new}(?P=right)",  # ACG>AAG
    )
]
_NUMBER = re.compile(r"\d+\.?\d*(e[+-]?\d+)?", re.IGNORECASE)


def mutation(name: str) -> str | None:
    """As COSMIC writes it, such as ``A[C>A]G``, if the name is that of a substitution."""
    for pattern in _MUTATIONS:
        if found := pattern.fullmatch(name):
            return "{left}[{old}>{new}]{right}".format_map(found).upper()
    return None


def usual_spelling(name: str) -> str:
    """A wavelength of 400 is one of 400.0. Whole numbers keep all their digits."""
    if _NUMBER.fullmatch(name) and not name.isdecimal():
        return repr(float(name)).removesuffix(".0")
    return mutation(name) or name
