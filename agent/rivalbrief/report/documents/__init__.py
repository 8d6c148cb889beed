"""Word, PDF and email are made from a report's Markdown, so that each kind is worded once."""
