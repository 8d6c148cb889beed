"""The web app of `rivalbrief serve`. It calls the same functions as the command line, and keeps no state."""
