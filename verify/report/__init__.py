"""Views of one report: terminal, JSON, JUnit and HTML."""
