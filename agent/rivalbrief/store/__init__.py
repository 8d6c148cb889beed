"""What persists between runs: state, notes, small records and the response cache."""
