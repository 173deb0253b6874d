"""A PostgreSQL URL whose password cannot be printed by mistake."""

import re
from urllib.parse import unquote

from mtloop.harness.core.errors import InputError

_MEANT_AS_ONE = re.compile(r"\s*postgres(ql)?(\+\w+)?:|.*\bpassword\s*=", re.IGNORECASE)
# Strict, so that no part of a password is taken for a host, a port or an option, and then printed.
_URL = re.compile(
    r"""postgres(?:ql)?(?:\+psycopg2?)?://
    (?: ([^:@/?]*) (?: :([^@/?]*) )? @ )?
    ( (?: \[[^\]@]*\] | :\d+(?=[,/?]|$) | [^:@/?\[] )* (?: /[^@?]* )? )
    (?: \?([^@]*) )?""",
    re.IGNORECASE | re.VERBOSE,
)
_SECRET_KEYS = ("password", "sslpassword")


class Address(str):
    """As text it is the URL without its secrets."""

    secrets: dict[str, str]


def concealed(location: str) -> str:
    """An `Address` if it is PostgreSQL's, and otherwise as it came."""
    if isinstance(location, Address) or not _MEANT_AS_ONE.match(location):
        return location
    found = _URL.fullmatch(location.strip())
    options = [option.partition("=") for option in (found[4] or "").split("&") if option] if found else []
    if not found or not all(equals for _, equals, _ in options):
        raise InputError(
            "Cannot read the database's URL: write postgresql://USER:PASSWORD@HOST/NAME, "
            "with %40, %2F, %3F and %26 for any @, /, ? and & in the password or an option."
        )
    user, password, place, _ = found.groups()
    public = "&".join("".join(option) for option in options if option[0].lower() not in _SECRET_KEYS)
    address = Address(f"postgresql://{f'{user}@' if user else ''}{place}{public and f'?{public}'}")
    address.secrets = {"password": unquote(password)} if password else {}
    address.secrets |= {key.lower(): unquote(value) for key, _, value in options if key.lower() in _SECRET_KEYS}
    return address
