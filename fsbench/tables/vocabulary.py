"""What a column's name says about it. The values must agree before anything is left out."""

import re
from dataclasses import dataclass

_SUBJECTS = (
    "u?subj(?:ect)?|patient(?:en)?|paciente|participant|proband|respondent|volunteer|speaker|donor"
    "|animal|mouse|rat|molecule|mrn"
)
# Standing alone, these may also be a count or a kind.
_OWNERS = (
    "pat|pt|person|individual|writer|cust(?:omer)?|client|user|member|employee|student|household|child"
    "|athlete|player|cow|dog|pig|bird"
)
_RECORDS = "sample|specimen|row|record|case|account|serial|order|invoice|ticket|policy|encounter|passenger"
_NUMBER = "(?: ?(?:id|no|nr|nbr|num|number|code|key|name|#))+"
_SUBJECT = f"{_SUBJECTS}|(?:.* )?(?:{_SUBJECTS}|{_OWNERS}){_NUMBER}"
_QUANTITIES = (
    "rank|age|score|dose|count|level|size|weight|height|length|temp(?:erature)?|concentration|price|cost"
    "|salary|income|amount|total|duration|diff|years|months|weeks|days|hours|minutes|seconds"
)


def words(name: str) -> str:
    """Spell `PatientID` as `patient id`. A gene such as `Igh-Id` stays one word."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"-I(?=d$)", "i", name))
    return " ".join(re.findall(r"[^\W_]+|#", spaced)).casefold()


@dataclass(frozen=True)
class Names:
    """The names whose `words` match a pattern, to be asked with `in`."""

    pattern: str

    def __contains__(self, name: str) -> bool:
        return bool(re.fullmatch(self.pattern, words(name)))


SUBJECT = Names(_SUBJECT)
PERHAPS_SUBJECT = Names(f"{_OWNERS}|[eprs]?id|sub|case|seqn|(?:hospital|nhs|chart|tag){_NUMBER}")
ALSO_MEASURED = Names("pt|pat|[ers]id|sub|case|child")
"""Among the names of `PERHAPS_SUBJECT`, these may be a measurement, as PT is the prothrombin time."""
IDENTIFIER = Names(
    rf"{_SUBJECT}|(?:.* )?(?:id|uuid|guid|identifier|name|(?:{_RECORDS}){_NUMBER})|id (?!\d|{_QUANTITIES}).*"
)
COUNTER = Names(r"index|idx|level 0|row(?: ?names?)?|sample|record|case|#|serial|key|unnamed \d+.*")
PERHAPS_COUNTER = Names(f"s ?n|seqn|[a-z]{{1,8}}id|{_RECORDS}|(?:.* )?(?:no|nr|nbr|num|number|code)")
PERSONAL_NAME = Names("(?:.* )?(?:sur|fore|first|last|given|family) ?name")
CODE = Names(r".*\b(?:diag|dx|icd|code|zip|postcode).*")
KIND = Names(r".*\b(?:type|category|status|source|disposition|product|region|state|country|city)\b.*")
QUANTITY = Names(rf".*\b(?:{_QUANTITIES})(?:s|\d+)?\b.*")
DATE = Names(r".*(?<!to )\b(?:date|datum|datetime|timestamp|dob|birthdate)\b(?! diff).*")
OCCASION = Names(
    r"(?:(?:first|last) )?(?:visit|when|birth|admi\w+|discharged?|created|updated|day|(?:start|end)(?=.))"
    r"(?: ?(?:day|time|at|on))?"
)
EQUIPMENT = re.compile(r"(?i)plate|well|batch|site|cent(?:er|re)|lane|chip|run|rack|cohort|class|group")
"""It is searched for in names and in cells."""
SUSPECT = re.compile(
    rf"(?i)dat|stamp|dob|id|#|name|n[obru]|code|key|index|level|s.?.?n$|sub|{_SUBJECTS}|{_OWNERS}|{_RECORDS}"
)
"""A search for this is quick, and finds every name that could count against a column of numbers."""
