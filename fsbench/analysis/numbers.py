"""Numbers, rounded and written the same on every machine."""

from decimal import ROUND_HALF_UP, Decimal

MISSING = "n/a"


def denoised(value: float) -> float:
    """Drop the last bits, which depend on the processor and would decide ties and halves."""
    return round(float(value), 10)


def fixed(value: float | None, digits: int = 1) -> str:
    if value is None:
        return MISSING
    scaled = Decimal(f"{value:.9f}").scaleb(digits).to_integral_value(ROUND_HALF_UP)
    return f"{scaled.scaleb(-digits):z.{digits}f}"


def percent(share: float | None, digits: int = 1) -> str:
    return fixed(None if share is None else 100 * share, digits)


def points(difference: float, digits: int = 1) -> str:
    """Write a difference of two shares in percentage points, with its sign."""
    text = percent(difference, digits)
    return f"+{text}" if float(text) > 0 else text


def seconds(value: float | None) -> str:
    if value is None:
        return MISSING
    if value < 0.001:
        return "<0.001"
    return fixed(value, sum(value < limit for limit in (0.1, 1, 10)))


def probability(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {fixed(p, 3)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
