import pytest

# Each noun and its hypernym.
NOUNS = {
    "entity": None,
    "artifact": "entity",
    "brick": "artifact",
    "wall": "artifact",
    "mouse": "entity",
}


@pytest.fixture(scope="module")
def wordnet_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("wordnet")
    offsets = {noun: f"{position:08}" for position, noun in enumerate(NOUNS)}
    index, data = ["  1 A licence"], ["  1 A licence"]
    for noun, parent in NOUNS.items():
        index.append(f"{noun} n 1 1 @ 1 0 {offsets[noun]}  ")
        pointers = f"001 @ {offsets[parent]} n 0000" if parent else "000"
        data.append(f"{offsets[noun]} 03 n 01 {noun} 0 {pointers} | a gloss @ home")
    (directory / "index.noun").write_text("\n".join(index))
    (directory / "data.noun").write_text("\n".join(data))
    return directory
