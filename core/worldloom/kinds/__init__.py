"""The kinds of world that come with Worldloom. Each declares its `Kind` in kind.py, as a plug-in would."""
