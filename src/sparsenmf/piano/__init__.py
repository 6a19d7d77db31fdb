"""From piano audio to scored notes: spectrogram, pitch labels, salience and scoring."""
