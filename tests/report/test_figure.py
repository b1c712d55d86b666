from smrf_cli.report.figure import Picture, file_stem, panels


def test_a_file_stem_stays_in_its_folder():
    assert file_stem("trees", "../up", "", "a/b\\c: (d=1)") == "trees/_._up/a_b_c_ (d=1)"


def test_dollars_in_a_name_are_not_read_as_a_formula():
    def draw():
        figure, (panel,) = panels(1)
        panel.set_title(r"$\no_such_command$")
        return figure

    (svg,) = Picture("", "", draw).render("svg")
    assert rb"$\no_such_command$" in svg
