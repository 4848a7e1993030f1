"""Trunks and heads that several tasks share."""
