"""Methods that go beyond the two papers."""
