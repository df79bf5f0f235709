"""The Remote Associates Test: find the word that forms a compound with each of three cues."""
