"""Agreement between language models' judgements and the alignment measure."""
