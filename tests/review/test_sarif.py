"""The SARIF writer, apart from any one command."""

from reports import valid_sarif

from investigator.review.sarif import Place, SarifResult, sarif_log


def test_a_log_with_no_results_is_valid():
    assert valid_sarif(sarif_log("check", {}, []))["results"] == []


def test_places_are_uris_and_messages_are_plain_text():
    related = ((Place("/tmp/a b.h"), "defined here"),)
    result = SarifResult("new-code", "warning", "T{1} is [x](1)", Place("算子/a b.cpp", 3), related)
    run = valid_sarif(sarif_log("check", {"other": "Another rule."}, [result]))
    (written,) = run["results"]
    assert (written["ruleIndex"], written["message"]["text"]) == (1, "T{{1}} is [x] (1)")
    assert written["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "%E7%AE%97%E5%AD%90/a%20b.cpp"},
        "region": {"startLine": 3},
    }
    assert written["relatedLocations"][0]["physicalLocation"] == {"artifactLocation": {"uri": "file:///tmp/a%20b.h"}}
