"""Chat, embedding and cross-encoder models."""
