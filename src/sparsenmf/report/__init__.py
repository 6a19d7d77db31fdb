"""Tables, verdicts, figures and the page, all made from a run's measurements files."""
