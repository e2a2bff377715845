"""Tell the settings that training would read from those that it would ignore."""
