from pathlib import Path

import matplotlib
from matplotlib import font_manager

from smrf_cli.report.fonts import families_for


def test_an_installed_font_stands_in_and_a_lack_is_reported(monkeypatch, capsys):
    installed = Path(matplotlib.get_data_path(), "fonts/ttf/STIXGeneral.ttf")
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [str(installed)])
    assert families_for(["Ель", "Ελάτη"]) == []
    assert families_for(["\N{HIRAGANA LETTER NO}"]) == ["STIXGeneral"]
    assert not capsys.readouterr().err
    assert families_for(["森"]) == []
    assert "No installed font has the character '森'" in capsys.readouterr().err
