"""The readings of the digits paper: whole sets of choices where it is silent."""

from pathlib import Path

import yaml

from sparsenmf.errors import InputError
from sparsenmf.pipeline.methods import Methods
from sparsenmf.pipeline.run import Run
from sparsenmf.pipeline.settings import Settings, over_defaults
from sparsenmf.pipeline.setups import Setup

DEFAULT, CLOSEST = "default", "closest"
FITTED_NOTICE = "Fitted to the published table: not an independent reproduction."
# A reading sets these and the solvers' options. The draws and the cells stay the run's own.
_CHOICES = (
    "start_offset",
    "one_step",
    "dictionary_sparseness",
    "activation_sparseness",
    "normalize",
    "fitted",
)


def reading_setups(run: Run) -> list[Setup]:
    """Each is a variant of the run, so it reuses every file that the run makes in the same way."""
    folder = run.root / "config"
    files = {DEFAULT: folder / "config.yaml", CLOSEST: folder / "closest.yaml"}
    return [_setup(run, name, _settings(run, file, files[DEFAULT])) for name, file in files.items()]


def _settings(run: Run, file: Path, defaults: Path) -> Settings:
    try:
        changes = {} if file == defaults else yaml.safe_load(file.read_text("utf-8")) or {}
        return run.validate(over_defaults(changes, defaults))
    except (InputError, yaml.YAMLError) as error:
        raise InputError(f"In {file}: {error}") from error


def _setup(run: Run, name: str, reading: Settings) -> Setup:
    digits = run.settings["digits"] | {key: reading["digits"][key] for key in _CHOICES}
    settings = run.settings | {"digits": digits, "options": reading["options"]}
    methods = Methods(settings, run.methods.rules)
    return Setup(f"{run.base.tree}/variants/{name}", settings, methods, name, run.base)


def choices_of(reading: Setup, default: Setup, solvers: list[str]) -> Settings:
    """The settings in which a reading differs from the default one, by name."""

    def named(setup: Setup) -> Settings:
        section = setup.settings["digits"]
        return {f"digits.{key}": section[key] for key in _CHOICES if key != "fitted"} | {
            f"options.{solver}.{option}": value
            for solver in solvers
            for option, value in setup.methods[solver].options.items()
        }

    defaults = named(default)
    return {name: value for name, value in named(reading).items() if value != defaults[name]}
