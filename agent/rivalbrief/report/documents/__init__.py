"""Makes Word, PDF and email from a report's Markdown, so that each kind of report is worded once."""
