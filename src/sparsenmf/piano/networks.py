"""The tracker's three fitted functions, each with one hidden layer, and the table that holds them.

The workflow's rule `transcription_weights` writes that table: see docs/beyond-piano.md.
"""

import csv
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

Cues = dict[str, np.ndarray]  # parallel arrays, by name

SHIPPED = Path(__file__).with_name("weights.tsv")


class Network(NamedTuple):
    cues: list[str]
    weights: np.ndarray  # a column for each unit; rows for the cues, the bias and the output

    def __call__(self, cues: Mapping[str, np.ndarray]) -> np.ndarray:
        inputs = np.array([cues[name] for name in self.cues], np.float32)
        return np.maximum(inputs.T @ self.weights[:-2] + self.weights[-2], 0) @ self.weights[-1]


class Networks(NamedTuple):
    strike: Network  # the log odds that a peak is a note
    sounding: Network  # the log odds that a note still sounds in a frame
    velocity: Network

    def save(self, path: Path) -> None:
        units = range(1, self.strike.weights.shape[1] + 1)
        rows = [["network", "cue", *(f"unit_{unit}" for unit in units)]]
        for name, network in zip(self._fields, self, strict=True):
            for cue, weights in zip(
                [*network.cues, "bias", "output"], network.weights, strict=True
            ):
                rows.append([name, cue, *(f"{weight:.4g}" for weight in weights)])
        path.write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8", newline="\n")


def load_networks(path: Path) -> Networks:
    table = list(csv.reader(path.read_text("utf-8").splitlines(), delimiter="\t"))
    networks = []
    for name in Networks._fields:
        rows = [row for row in table if row[0] == name]
        weights = np.array([row[2:] for row in rows], np.float32)
        networks.append(Network([row[1] for row in rows[:-2]], weights))
    return Networks(*networks)


@cache
def shipped_networks() -> Networks:
    return load_networks(SHIPPED)
