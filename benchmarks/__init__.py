"""Measurements that anyone can repeat. The docs give the figures."""
