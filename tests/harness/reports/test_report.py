import pytest

from mtloop.harness.reports.report import Report

SIGNATURES = {"bleu": "BLEU", "chrf": "chrF", "ter": "TER", "cost": "cost"}
UNSCORED = {"bleu": None, "chrf": None, "ter": None, "cost": 3.0}


@pytest.mark.parametrize(
    ("rows", "printed"),
    [
        ([UNSCORED], ["cost"]),
        ([UNSCORED, UNSCORED | {"hter": 20.0}], ["TER", "cost"]),
        ([UNSCORED, UNSCORED | {"bleu": 0.0}], ["BLEU", "cost"]),
        ([{"under another key": 1.0}], ["BLEU", "chrF", "TER", "cost"]),
    ],
)
def test_a_score_that_no_row_has_is_not_signed_in_print(rows, printed):
    assert Report(run=1, settings={}, rows=rows, signatures=SIGNATURES).printed_signatures() == printed
