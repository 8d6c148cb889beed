"""What people change in a weekly brief after research: drops, pins, rewordings and added articles."""
