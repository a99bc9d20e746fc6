"""Rules for parameters: a test, and the words that finish "must be ..."."""

POSITIVE = (lambda value: value > 0, "above 0")
NOT_NEGATIVE = (lambda value: value >= 0, "0 or more")
WEIGHT = (lambda value: 0 <= value <= 1, "from 0 to 1")
SHARE = (lambda value: 0 < value <= 1, "above 0 and at most 1")
COUNT = (lambda value: isinstance(value, int) and value >= 1, "a whole number from 1 up")
FRACTION = (lambda value: 0 < value < 1, "between 0 and 1")
OPTIONAL_COUNT = (lambda value: value is None or COUNT[0](value), COUNT[1])
