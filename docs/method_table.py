"""Rewrite the table of scores in scores.md from the registry."""

import re
from pathlib import Path

from featsift.search.catalogue import method_table

PAGE = Path(__file__).with_name("scores.md")


def page() -> str:
    rows = method_table()
    lines = [[key.capitalize() for key in rows[0]], ["---"] * len(rows[0])]
    lines += [[f"`{row['name']}`", *list(row.values())[1:]] for row in rows]
    table = "".join(f"| {' | '.join(cells)} |\n" for cells in lines).replace("``", "`")
    text = PAGE.read_text(encoding="utf-8")
    return re.sub(r"(?s)(?<=this table -->\n).*(?=<!-- end)", lambda _: f"\n{table}\n", text)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
