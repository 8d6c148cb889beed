"""Where facts come from: notes, market exports and news."""
