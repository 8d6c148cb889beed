"""What a chat model writes from checked facts: the summary, the outlook and the advice for sales."""
