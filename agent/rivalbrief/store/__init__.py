"""What is kept between runs: state, reports, corrections, notes, small records and the response cache."""
