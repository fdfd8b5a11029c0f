"""From audio to records, through PocketSphinx."""
