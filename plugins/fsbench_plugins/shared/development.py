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
"""These shaped both `fsso` and `sieve`."""

DEVELOPMENT_TABLES = (
    "ames",
    "credit_g",
    "kr_vs_kp",
    "musk",
    "pbmc68k_reduced",
    "pd_speech",
    "permeability",
    "pol",
    "riboflavin",
    "sick",
    "spambase",
    "tecator",
)
"""These shaped only `sieve`. They add regression, categories and rare classes."""
