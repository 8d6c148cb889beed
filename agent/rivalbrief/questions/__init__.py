"""Answers a question from stories, articles, notes, figures, prices and deals, in the sources' own words."""

from rivalbrief.questions.answerer import answer, answer_question

__all__ = ["answer", "answer_question"]
