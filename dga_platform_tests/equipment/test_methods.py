"""Figures worked by hand from the published tables."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from dga_platform.equipment import KINDS, kind_named
from dga_platform.gases import by_gas, of_gas, ppm_columns
from dga_platform.intake.measurements import fluid_named, measurement_header
from dga_platform.monitoring.composite import expected_reading
from dga_platform.standards import duval, oil
from dga_platform.standards.compartments import compartment_verdicts
from dga_platform.standards.limits import limits_for
from dga_platform.standards.settings import LimitSettings
from dga_platform.units import family_of


def verdicts(kind="tank", fluid="mineral", **ppm):
    sample = pd.DataFrame([by_gas(**ppm)], columns=ppm_columns()).assign(kind=kind, fluid=fluid)
    return compartment_verdicts(sample).iloc[0]


@pytest.mark.parametrize(
    ("ch4", "c2h4", "c2h2", "zone"),
    [
        (30, 45, 225, "N"), (2342, 3518, 12, "T3"), (36, 50, 14, "T3"), (63, 23, 14, "T2"), (62, 23, 15, "X3"),
        (19, 22, 59, "X1"), (2, 6, 92, "N"), (1, 6, 93, "D1"), (18, 5, 77, "D1"),
    ],
)  # fmt: skip
def test_triangle_2(ch4, c2h4, c2h2, zone):
    assert verdicts("tap changer", ch4=ch4, c2h4=c2h4, c2h2=c2h2).duval_triangle_2 == zone


@given(st.integers(0, 98), st.integers(0, 98))
def test_triangle_2_is_drawn_as_it_is_judged(one, other):
    c2h4, c2h2 = min(one, other) + 0.3, abs(one - other) + 0.4
    drawn = duval.zone_of(np.array([[c2h4, c2h2]]), duval.TRIANGLE_2_ZONES)[0]
    assert verdicts("tap changer", ch4=100 - c2h4 - c2h2, c2h4=c2h4, c2h2=c2h2).duval_triangle_2 == drawn


def test_the_ethylene_ratio():
    assert verdicts("tap changer", ch4=30, c2h4=45, c2h2=225).ethylene_ratio == "0.20"


@pytest.mark.parametrize(
    ("fluid", "zone"),
    [
        ("sunflower ester", "T1"),
        ("synthetic ester", "T2"),
        ("silicone", "T3"),
        ("natural ester", "T2"),
        ("mineral", None),
    ],
)
def test_triangle_3(fluid, zone):
    assert verdicts(fluid=fluid, ch4=50, c2h4=48, c2h2=2).duval_triangle_3 == zone


def test_a_bushing_with_partial_discharge():
    said = verdicts("bushing", h2=2000, ch4=100, c2h6=30, c2h4=2, c2h2=0.5, co=300, co2=1500)
    assert (said.thresholds, said.iec_simplified) == ("over: H2", "PD")


def test_instrument_transformers_read_partial_discharge_at_a_higher_ratio_than_bushings():
    gases = {"h2": 1000, "ch4": 100, "c2h6": 30, "c2h4": 2, "c2h2": 0}
    assert [verdicts(kind, **gases).iec_simplified for kind in ("bushing", "current transformer")] == ["ND", "PD"]


@pytest.mark.parametrize(
    ("standard", "test", "kv", "value", "grade"),
    [
        (oil.IEC, "water", 132, 27, "fair"), (oil.IEC, "acidity", 132, 0.12, "fair"),
        (oil.IEEE, "water", 132, 27, "poor"), (oil.IEEE, "acidity", 132, 0.12, "good"),
        (oil.IEC, "water", 72.5, 27, "good"), (oil.IEC, "water", 220, 27, "poor"), (oil.IEEE, "water", 230, 21, "poor"),
        (oil.IEC, "breakdown_iec", 400, 49, "poor"), (oil.IEC, "breakdown_iec", 400, 50, "fair"),
        (oil.IEC, "breakdown_iec", 400, 60, "good"), (oil.IEC, "breakdown_d1816_1mm", 400, 31, "good"),
        (oil.IEC, "breakdown_iec", np.nan, 59, "fair"), (oil.IEC, "breakdown_iec", np.nan, 29, "poor"),
    ],
)  # fmt: skip
def test_oil_grades(standard, test, kv, value, grade):
    higher_is_better = test.startswith("breakdown")
    _, good, poor = oil.standard_limits(test, kv, standard, higher_is_better)
    assert oil.grade(*map(pd.Series, (value, good, poor, higher_is_better))).item() == grade


def test_water_saturation():
    assert oil.water_saturation_ppm(pd.Series([20, 60])).tolist() == pytest.approx([55.5, 243], rel=0.002)


def test_the_papers_degree_of_polymerisation():
    found = oil.polymerisation(pd.Series([1, 4, 0]))
    assert found[:2].to_numpy().tolist() == [[431, 447, 719], [259, 275, 551]]
    assert found.iloc[2].isna().all()


@pytest.mark.parametrize(("settings", "shown"), [({}, 141), ({"composite_weights": {"co": 0.18}}, 159)])
def test_a_composite_monitors_reading(settings, shown):
    weights = limits_for(pd.DataFrame({"unit_id": ["T"]}), LimitSettings(**settings)).composite_weights
    assert expected_reading(by_gas(h2=50, co=600, c2h2=5, c2h4=40)[None], weights).item() == pytest.approx(shown)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("", "tank"), ("RED PHASE", "tank"), ("Main tank", "tank"), ("L2", "tank"), ("A相", "tank"),
        ("OLTC", "tap changer"), ("A/LTC DIVERTER", "tap changer"), ("OLTC2", "tap changer"),
        ("有载分接开关", "tap changer"),
        ("Selector switch", "tap changer"), ("LTC SELECTOR", "selector"), ("Vacuum OLTC", "vacuum tap changer"),
        ("BSH H1", "bushing"), ("Durchführung", "bushing"), ("CT", "current transformer"), ("OCB", "unknown"),
        ("Cable box", "unknown"), *((name, name) for name in KINDS),
    ],
)  # fmt: skip
def test_a_compartments_name_says_its_kind(name, kind):
    assert kind_named(name).name == kind


def test_only_like_phases_are_sisters():
    names = ["J/RED PHASE", "J/B", "J/A/OLTC", "J/B/OLTC", "J/Bushing H1", "J/Bushing H2", "J/Bushing X1", "K/A"]
    assert pd.factorize(pd.Series(names).map(family_of))[0].tolist() == [0, 0, 1, 1, 2, 2, 3, 4]


@pytest.mark.parametrize(
    ("word", "fluid"),
    [("OIL", "mineral"), ("FR3", "natural ester"), ("SIL", "silicone"), ("Midel 7131", "synthetic ester"),
     ("MIDEL eN 1204", "natural ester"), ("Askarel", None)],
)  # fmt: skip
def test_fluids_by_name(word, fluid):
    assert fluid_named(word) == fluid


@pytest.mark.parametrize(
    ("header", "quantity", "factor"),
    [
        ("Rigidez (ASTM D-1816, kV/2 mm)", "breakdown_d1816_2mm", None), ("d1816_1", "breakdown_d1816_1mm", None),
        ("D1816_2MM", "breakdown_d1816_2mm", None), ("d877", "breakdown_d877", None), ("IEC156", "breakdown_iec", None),
        ("BDV 2,5 mm", "breakdown_iec", None), ("BDV (kV)", "breakdown", None), ("acidnum", "acidity", None),
        ("Tensión Interfacial (mN/m)", "interfacial_tension", None), ("pf25", "power_factor_25c", None),
        ("PF_100C", "power_factor_100c", None), ("Tan delta at 90°C (%)", "dissipation_90c", 0.01),
        ("i_dbpc", "inhibitor", None), ("2-FAL (µg/kg)", "furfural", 0.001), ("Furfural mg/L", "furfural", 1),
        ("5-methyl-2-furfural (ppb)", "methylfurfural", 0.001), ("Methanol (ppb)", "methanol", 0.001),
        ("fluidtempc", "oil_temperature", None), ("Hydran H2 (ppm)", "composite_gas", None),
        ("Load (kVA)", "load_mva", 0.001),
        ("BDV limit", None, None), ("Power factor", None, None), ("Oil temp (°F)", None, None),
        ("Hydran moisture", None, None),
        ("Ambient temperature", None, None), ("Water in oil at sample temp", None, None), ("Methane", None, None),
    ],
)  # fmt: skip
def test_headers_of_measurements(header, quantity, factor):
    found = measurement_header(header)
    assert ((found.quantity.name, found.factor) if found else (None, None)) == (quantity, factor)


def test_levels_set_for_a_transformer_leave_its_bushings_alone():
    settings = LimitSettings(
        units={"T": {"ieee_table_2": {"h2": 900}}}, kinds={"bushing": {"ieee_table_1": {"h2": 50}}}
    )
    limits = limits_for(pd.DataFrame({"unit_id": ["T/A", "T/BSH"], "kind": ["tank", "bushing"]}), settings)
    assert of_gas(limits.overridden["ieee_table_2"], "h2").tolist() == [True, False]
    assert of_gas(limits.ieee_table_1, "h2").tolist() == [40, 50]


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"kinds": {"bush": {}}}, "no kind of compartment"),
        ({"oil": {"wetness": {"good": 1, "poor": 2}}}, "no oil test"),
        ({"oil": {"breakdown_iec": {"good": 30, "poor": 40}}}, "good must not be worse"),
    ],
)
def test_mistaken_settings_are_refused(settings, said):
    with pytest.raises(ValidationError, match=said):
        LimitSettings(**settings)
