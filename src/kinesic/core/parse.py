"""Numbers as people and spreadsheets write them. Anything else raises ValueError."""

import re


def parse_number(text: str) -> float:
    """A comma is a decimal mark."""
    return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))


def parse_numbers(text: str, separators: str = ",;") -> tuple[float, ...]:
    """Numbers that white space or any of `separators` keep apart."""
    return tuple(map(parse_number, re.split(rf"[\s{separators}]+", text.strip())))
