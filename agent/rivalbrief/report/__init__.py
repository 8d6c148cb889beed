"""Renders reports, publishes them in the output folder, and delivers them."""
