"""Numbers as people write them: 1,234.5, 1.234,5, 12%, $3, (4), 70 kg."""

import polars as pl

# A loose test that spares most words the costly ones below.
STARTS_LIKE_A_NUMBER = r"^\W{0,4}\d|^(?i:[+-]?inf(inity)?)$"
# 1.234 is a thousand and more where commas are the decimal mark.
GROUPED_BY_POINT = r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$"
ZERO_PADDED = r"^0[0-9]+$"
UNIT = r"([0-9])( ?(?:%|[kmc]?[gm]|ml|°[CF]|元|岁)| \p{L}{1,8})$"


def bare(cell: pl.Expr) -> pl.Expr:
    """A number without its unit or currency, and with a plain minus sign in front."""
    return (
        cell.str.normalize("NFKC")
        .str.replace(UNIT, "${1}")
        .str.replace(r" ?\p{Sc} ?", "")
        .str.replace(r"^(?:[−–](.+)|\((.+)\)|(.+)-)$", "-${1}${2}${3}")
    )


def fits(digits: pl.Expr, decimal: str) -> pl.Expr:
    """Whether a `bare` number is well formed with this decimal mark."""
    group = "," if decimal == "." else r"\."
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}([{group} '’][0-9]{{3}})+"
    if decimal == ".":
        whole += r"|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}"  # lakhs and crores
    number = rf"({whole})([{decimal}][0-9]*)?|[{decimal}][0-9]+"
    return digits.str.contains(rf"^[+-]?(({number})([eE][+-]?[0-9]+)?|(?i:inf(inity)?))$")


def plain(digits: pl.Expr, decimal: str) -> pl.Expr:
    """A `bare` number as a program would write it."""
    group = "," if decimal == "." else "."
    return digits.str.replace_all(f"[{group} '’]", "").str.replace(",", ".", literal=True)


def sentinels(missing: tuple[str, ...], decimal: str) -> list[float]:
    """The values of those spellings of missing that are numbers. ``decimal`` settles 9,999."""
    word = pl.lit(pl.Series(missing, dtype=pl.String))
    by_comma = word.str.contains(",") & (~fits(word, ".") | (decimal == ","))
    number = pl.when(by_comma).then(plain(word, ",")).otherwise(plain(word, "."))
    return pl.select(number.cast(pl.Float64, strict=False).drop_nulls()).to_series().to_list()
