from datetime import UTC, datetime

import pytest

from leap_monitor.agents.status.reset_time import reset_time_in

AT = datetime(2026, 12, 26, 9, 53, 20, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("You've hit your 5-hour limit · resets 9:53am (UTC)", "2026-12-26 09:53Z"),
        ("resets 12am (UTC)", "2026-12-27 00:00Z"),
        ("resets 11:30am (Asia/Colombo)", "2026-12-27 06:00Z"),
        ("resets Jan 2, 12pm (UTC)", "2027-01-02 12:00Z"),
        ("or try again at Dec 28th, 2026 3:05 PM.", "2026-12-28 15:05"),
        ("resets 3pm (Nowhere/Known)", None),
        ("resets Feb 31, 3pm (UTC)", None),
        ("429 Too Many Requests", None),
    ],
)
def test_a_reset_time_is_the_end_of_the_minute_named(words, meant):
    assert reset_time_in(words, AT) == (meant and datetime.fromisoformat(meant).timestamp() + 59)
