"""Word lists and morphology: `base.Lexicon`, and one package per language with its data files."""
