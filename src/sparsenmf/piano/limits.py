"""What transcription accepts. The command's help reads this, so it imports nothing heavy."""

from pathlib import Path

from sparsenmf.errors import InputError

MAX_HOURS = 8
RATES = (8_000, 384_000)
TUNINGS = (390, 470)
TEMPOS = (30, 300)
CONFIDENCE = 0.4  # the least chance that makes a strike a note
CONFIDENCES = (0.01, 0.99)


def check_recordings(paths: list[Path]) -> list[float]:
    """Each recording's length in seconds. Headers come first, since they cost nothing."""
    from sparsenmf.data.audio import check_audio, describe_audio

    headers = [describe_audio(path) for path in paths]
    for path, header in zip(paths, headers, strict=True):
        if not RATES[0] <= header.rate <= RATES[1]:
            raise InputError(
                f"{path} has a sample rate of {header.rate:,} Hz. Give a recording at "
                f"{RATES[0]:,} to {RATES[1]:,} Hz."
            )
    durations = [header.seconds for header in headers]
    for index, path in enumerate(paths):
        if sum(durations) <= 3600 * MAX_HOURS:  # a header may state too little, or nothing
            durations[index] = check_audio(path, 3600 * MAX_HOURS).seconds
    if (hours := sum(durations) / 3600) > MAX_HOURS:
        raise InputError(
            f"The audio lasts {hours:.1f} hours or more, and the limit is {MAX_HOURS} in one call. "
            "Split it, and carry the atoms along with --save-dictionary and --dictionary."
        )
    return durations
