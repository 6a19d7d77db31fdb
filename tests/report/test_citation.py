import yaml
from support.made_up import ROOT
from support.reporting import paper


def test_the_citation_file_gives_both_papers_as_the_report_cites_them():
    cited = yaml.safe_load((ROOT / "CITATION.cff").read_text("utf-8"))
    assert cited["authors"] == [{"name": "The sparsenmf project"}]
    for name, reference in zip(("digits", "piano"), cited["references"], strict=True):
        facts = [reference[key] for key in ("title", "collection-title", "year")]
        facts += [author["family-names"] for author in reference["authors"]]
        assert all(str(fact).lower() in paper(name).citation.lower() for fact in facts)
