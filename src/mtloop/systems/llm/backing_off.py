"""How long to wait before asking again."""

import random
import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 60


def seconds_to_wait(retries_so_far: int, retry_after: str | None) -> float:
    """Twice as long each time, and never less than the server asks. Chance keeps a batch from returning as one."""
    own = min(FIRST_WAIT_SECONDS * 2.0**retries_so_far * random.uniform(1, 1.25), LONGEST_WAIT_SECONDS)
    return max(own, _asked_for(retry_after or ""))


def _asked_for(retry_after: str) -> float:
    """The header is a number of seconds or a date."""
    if re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return float(retry_after)
    try:
        moment = parsedate_to_datetime(retry_after)
    except (ValueError, OverflowError):
        return 0
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
