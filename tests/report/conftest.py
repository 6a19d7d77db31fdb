import pytest
from support import made_up
from support.reporting import Report

NEWCOMER = "<script>document.title='run'</script>$x^$"


@pytest.fixture(scope="session")
def newcomer():
    return NEWCOMER


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    """A whole report on made-up measurements, with a solver that a user added to both papers."""
    folder, values = tmp_path_factory.mktemp("report"), made_up.true_values()
    for cells in (values["errors"], values["times"], values["scores"]):
        twins = {
            key: v for key, v in cells.items() if key[0] in ("opl", "kl") and key[1] not in (1, 2)
        }
        cells |= {(NEWCOMER, *key[1:]): value for key, value in twins.items()}
    values["scores"]["supervised", "joint", 88] = 80  # claim 20 fails
    measured = made_up.write_measurements(folder / "measurements", values)
    made = Report(folder, measured).tabulate()
    made.figures = made.draw()
    return made
