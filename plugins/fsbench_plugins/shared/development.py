"""The real data sets on which this project's own design choices were made."""

DEVELOPMENT_SETS = (
    "arcene",
    "COIL20",
    "colon",
    "Isolet",
    "leukemia",
    "lung_discrete",
    "lymphoma",
    "ORL",
    "pixraw10P",
    "Prostate_GE",
    "TOX_171",
    "warpAR10P",
    "Yale",
)
