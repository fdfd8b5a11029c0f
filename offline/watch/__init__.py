"""The bus, shown in a terminal."""
