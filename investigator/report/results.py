"""What an export says of a partition as a whole."""

from investigator.inquiry.records import Result
from investigator.report.export_model import Export


def partition_result(export: Export, partition_id: str) -> Result:
    """`not_found` only when every candidate is ruled out."""
    results = {found.candidate_result for found in export.discoveries if found.partition_id == partition_id}
    return "found" if "found" in results else "unknown" if "unknown" in results else "not_found"
