"""Export of the data of a study for analysis elsewhere. docs/exports.md describes the files."""
