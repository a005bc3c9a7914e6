"""Rebuilds the parameters of the diagnoser that ships, dga_platform/diagnosis/starter.json.

python tools/fit_starter.py FOLDER

FOLDER/starter_cases.csv has the columns h2, ch4, c2h6, c2h4, c2h2 and fault, with labels as fault codes. It holds the
cases of github.com/Lcoy2004/transformer-fault-diagnoser. Fit no other cases unless their terms let parameters ship.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import pandas as pd

from dga_platform.diagnosis.audit import audit_cases, summary_of
from dga_platform.diagnosis.cases import Cases
from dga_platform.diagnosis.features import COLUMNS
from dga_platform.diagnosis.starter import PARAMETERS
from dga_platform.diagnosis.starter_fitting import fit_starter
from dga_platform.gases import FAULT_GASES

CREDIT = (
    "Fitted by tools/fit_starter.py on cases labelled by the authors of Lcoy2004/transformer-fault-diagnoser, "
    "licensed under Apache-2.0 (https://www.apache.org/licenses/LICENSE-2.0). It holds none of their rows."
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    cases = pd.read_csv(parser.parse_args().folder / "starter_cases.csv")
    cases = cases.rename(columns=dict(zip(FAULT_GASES, COLUMNS, strict=True)))
    # The audit needs a starter. A draft from all the cases serves, so the result does not depend on the old file.
    findings = audit_cases(cases, fit_starter(Cases.from_frame(cases)))
    sound = cases[findings.check.isna()]
    starter = replace(fit_starter(Cases.from_frame(sound)), credit=CREDIT)
    Path(str(PARAMETERS)).write_text(starter.to_json(), encoding="utf-8")
    print(*summary_of(cases, findings), f"{starter.name}: fitted on {len(sound)} of {len(cases)} cases", sep="\n")
