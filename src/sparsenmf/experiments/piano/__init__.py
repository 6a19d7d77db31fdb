"""O'Hanlon and Sandler's experiment: transcribe piano by NMF."""
