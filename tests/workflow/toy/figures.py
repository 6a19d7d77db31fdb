from sparsenmf.report.style import new_figure


def drawings(paper, data):
    def bars():
        figure = new_figure("Toy", 2)
        figure.subplots().bar(data["toy"]["rank"], data["toy"]["misfit_pct"])
        return figure

    return {"toy_bars": bars}
