"""What a column's name says about its part in the table."""

import re

SUBJECTS = "account|customer|client|household|member|participant|patient|person|subject|user"
KEY = re.compile(
    rf"(.* )?(id|key|uuid|guid)|id .*|({SUBJECTS}) ?(id|no|nr|nbr|num|number|code|name)?|.*编号"
)
TIMES = "date|datetime|time|timestamp|ts|period|year|yr|quarter|month|week|day"
TIME = re.compile(rf"(.* )?({TIMES})( .*)?|t|.*(日期|时间)")
WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def names_a_key(name: str) -> bool:
    """Whether it is a name such as customer_id, OrderKey or patient."""
    return bool(KEY.fullmatch(_words(name)))


def names_a_time(name: str) -> bool:
    """Whether it is a name such as month or event_time."""
    return bool(TIME.fullmatch(_words(name)))


def _words(name: str) -> str:
    return WORD_BREAK.sub(" ", name).strip().lower()
