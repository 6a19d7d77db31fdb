"""Where the data lies. Each backend offers the passes of ``base.Backend``."""
