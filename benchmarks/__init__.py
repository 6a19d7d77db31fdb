"""Speed and memory, measured beside the peers. docs/speed.md gives the method."""
