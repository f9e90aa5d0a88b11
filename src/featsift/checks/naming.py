"""What a column's name says about its part in the table."""

import re

PEOPLE = "customer|client|employee|member|participant|patient|person|student|subject|user"
THINGS = "account|case|device|household|order|session|visit"
NUMBER = " ?(id|no|nr|nbr|num|number|code|name)"
KEY = re.compile(
    rf"(.* )?(id|key|uuid|guid)|id .*|({PEOPLE})({NUMBER})?|({THINGS})id|account{NUMBER}|.*编号"
)
MOMENTS = "date|datetime|timestamp|ts"
MOMENT = re.compile(rf"(.* )?({MOMENTS}|(unix|event) ?time)|({MOMENTS}) .*|time|t|.*日期")
TIME = re.compile(r"(.* )?(time|period|year|yr|quarter|month|week|day)( .*)?|.*时间")
WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def names_a_key(name: str) -> bool:
    """Whether it is a name such as customer_id, OrderKey or patient."""
    return bool(KEY.fullmatch(_words(name)))


def names_a_time(name: str) -> bool:
    """Whether it is a name such as month or event_time."""
    return names_a_moment(name) or bool(TIME.fullmatch(_words(name)))


def names_a_moment(name: str) -> bool:
    """Whether it is a name such as timestamp or order_date, rather than of a span or a season."""
    return bool(MOMENT.fullmatch(_words(name)))


def _words(name: str) -> str:
    return WORD_BREAK.sub(" ", name).strip().lower()
