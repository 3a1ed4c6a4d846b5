"""Ways to look at records: a page, a notebook cell, a terminal."""

from .page import Page, show

__all__ = ["Page", "show"]
