"""The brief: editing, rendering, publishing and delivery."""
