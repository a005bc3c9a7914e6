"""Whether a column that is not read may be a gas that the table lacks."""

from dga_platform.errors import UserError
from dga_platform.gases import CARBON_OXIDES, FAULT_GASES, GASES
from dga_platform.intake.cell_evidence import Evidence
from dga_platform.intake.choices import stands_aside
from dga_platform.intake.names import gases_named, names_other_measure, nearest_gases, says_what_else, stated_scale
from dga_platform.intake.vocabulary import IGNORE, Column

# A table with this many of the five fault gases was meant to have them all.
MOST_FAULT_GASES = 3


def unexplained_numbers(unread: list[Evidence], columns: list[Column], evidence: list[Evidence]) -> list[Evidence]:
    """The unread columns of numbers whose headers do not say what else they are."""
    gases = [column for column in columns if column.is_gas]
    return [
        cells
        for cells in unread
        if cells.may_hold_numbers and not stands_aside(cells, gases, evidence)
        if may_be_a_gas(cells.header) and not (cells.counts_rows and cells.index == 0)
    ]


def refuse_likely_gases(unread: list[Evidence], columns: list[Column], evidence: list[Evidence]) -> None:
    gases = [column for column in columns if column.is_gas]
    if not gases:
        return
    parts: dict[str, set[str]] = {}
    for column in gases:
        parts.setdefault(column.part, set()).add(column.field.name.removesuffix("_ppm"))
    unexplained = {cells.index for cells in unexplained_numbers(unread, columns, evidence)}
    # By their headers first, so that the refusal names the likeliest column.
    for by_header in (True, False):
        for part, present in parts.items():
            missing = [gas for gas in GASES if gas not in present]
            for cells in unread if missing else ():
                if by_header:
                    is_candidate = cells.may_hold_numbers and not stands_aside(cells, gases, evidence)
                    likely = _suggested(cells.header, missing) if is_candidate else []
                else:
                    likely = _left_for(cells, missing, gases) if cells.index in unexplained else []
                if likely:
                    target = f"{part}: {likely[0]}" if part else likely[0]
                    raise UserError(
                        f"it has no column for {' or '.join(likely)}, and {cells.header!r} may be it; say so with"
                        f" --column '{cells.header}={target}', or use --column '{cells.header}={IGNORE}'"
                    )


def may_be_a_gas(name: str) -> bool:
    """Whether a name that is not known as a gas's also fails to say what else it is."""
    return not (gases_named(name) or names_other_measure(name) or says_what_else(name))


def _suggested(header: str, missing: list[str]) -> list[str]:
    """The missing gases that a header names, as in "C2H2 max", or is near, as in "C2H24" and "Ethine"."""
    if named := gases_named(header):
        return [gas for gas in missing if {gas} == named]
    return [] if names_other_measure(header) else [gas for gas in nearest_gases(header) if gas in missing]


def _left_for(cells: Evidence, missing: list[str], gases: list[Column]) -> list[str]:
    """The missing gases that an unexplained column may be, by its place or by the hole in the set of gases."""
    fault_gases = [gas for gas in FAULT_GASES if gas in missing]
    oxides = [gas for gas in CARBON_OXIDES if gas in missing]
    if fault_gases and len(FAULT_GASES) - len(fault_gases) >= MOST_FAULT_GASES:
        return fault_gases
    if not fault_gases and len(oxides) == 1:
        return oxides
    is_among_gases = cells.is_headed and gases[0].index < cells.index < gases[-1].index and len(gases) > 2
    return missing if is_among_gases or stated_scale(cells.header) == 1 else []
