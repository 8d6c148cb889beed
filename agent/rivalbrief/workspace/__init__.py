"""What a team keeps in its folder: settings, watchlist, overrides and state."""
