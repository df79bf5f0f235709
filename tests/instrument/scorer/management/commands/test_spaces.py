"""The `spaces` command."""

import pytest
from django.core.management import CommandError, call_command


def test_spaces_lists_prepared_space(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("BISOCIATE_CACHE", str(tmp_path / "cache"))
    (tmp_path / "pets.txt").write_text("cat 1 0\ndog 0 1")
    call_command("spaces")
    assert "none yet" in capsys.readouterr().out
    call_command("spaces", str(tmp_path / "pets.txt"))
    assert "2 reference words, 2 dimensions" in capsys.readouterr().out
    call_command("spaces")
    assert "pets.txt@" in capsys.readouterr().out


def test_spaces_rejects_unknown_space():
    with pytest.raises(CommandError, match="Unknown space"):
        call_command("spaces", "nowhere")
