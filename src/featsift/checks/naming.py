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
NUMBERING = re.compile(r"(.* )?(no|index)|.*序号")
MEASURES = "age|amount|amt|balance|cost|income|price|revenue|salary|sales|total|year"
MEASURE = re.compile(rf"(.* )?({MEASURES})s?( .*)?|.*(金额|年份|年龄|价格|收入)")
WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def names_a_key(name: str) -> bool:
    """Whether it is a name such as customer_id, OrderKey or patient."""
    return bool(KEY.fullmatch(_words(name)))


def names_a_numbering(name: str) -> bool:
    """Whether it is a key's name, or one such as ticket_no or index, but not price_index."""
    is_level = names_a_measure(name) and _words(name).endswith("index")
    return names_a_key(name) or (bool(NUMBERING.fullmatch(_words(name))) and not is_level)


def names_a_measure(name: str) -> bool:
    """Whether it is a name such as income or SalePrice."""
    return bool(MEASURE.fullmatch(_words(name)))


def names_a_time(name: str) -> bool:
    """Whether it is a name such as month or event_time."""
    return names_a_moment(name) or bool(TIME.fullmatch(_words(name)))


def names_a_moment(name: str) -> bool:
    """Whether it is a name such as timestamp or order_date, rather than of a span or a season."""
    return bool(MOMENT.fullmatch(_words(name)))


def _words(name: str) -> str:
    return WORD_BREAK.sub(" ", name).strip().lower()
