"""Saving a view over an older file."""

import resource


def test_an_older_file_is_replaced_whole_and_privately_or_not_at_all(browse, still):
    pane = browse(still)
    older, pid = pane.folder / "older.txt", int(pane.file("pid"))
    older.write_text("precious")
    older.chmod(0o644)
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (1024, resource.RLIM_INFINITY))
    pane.line("w", "older.txt!")
    pane.expect("File too large")
    assert older.read_text() == "precious"
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
    pane.line("w", "older.txt!")
    pane.expect("Saved older.txt")
    assert "Browsed$Order" in older.read_text() and older.stat().st_mode & 0o777 == 0o600
