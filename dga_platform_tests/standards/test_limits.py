import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from dga_platform.standards.limits import limits_for, standard_tables
from dga_platform.standards.settings import LimitOverrides, LimitSettings

H2, CH4, C2H6, C2H4, C2H2, CO, CO2, THC = range(8)


def test_oxygen_and_age_pick_the_ieee_column():
    context = pd.DataFrame(
        {"o2_n2": [0.2, 0.2, 0.2, 0.2, 0.2, 0.21, None], "age_years": [None, 0.5, 10, 30, 31, 31, None]}
    )
    limits = limits_for(context)
    assert list(limits.ieee_table_1[:, CH4]) == [90, 45, 90, 90, 110, 20, 20]
    assert list(limits.ieee_table_2[:, CH4]) == [150, 100, 150, 150, 200, 30, 50]
    assert list(limits.ieee_table_4_long[:, CH4]) == [10] * 5 + [3] * 2


def test_the_registry_picks_the_iec_and_dlt_columns():
    context = pd.DataFrame(
        {
            "tap_changer": ["communicating", "separate", None],
            "kv": [500, 220, None],
            "preservation": ["sealed", "breathing", None],
        }
    )
    limits = limits_for(context)
    assert list(limits.iec_level[:, C2H2]) == [280, 20, 20]
    assert list(limits.iec_rate[:, C2H2]) == [37, 4, 4]
    assert list(limits.dlt_level[:, C2H2]) == [1, 5, 5]
    assert list(limits.dlt_rate[:, THC]) == [12, 6, 6]
    assert np.isnan(limits.dlt_level[:, CO]).all()


def test_the_narrowest_override_wins_and_is_marked():
    overrides = LimitSettings.model_validate(
        {
            "iec_level": {"c2h6": 100},
            "units": {
                "B": {"iec_level": {"c2h6": 200}},
                "B/RED": {"iec_level": {"c2h6": 300}, "dlt_level": {"thc": 9}},
            },
        }
    )
    limits = limits_for(pd.DataFrame({"unit_id": ["B/RED", "B/BLUE", "BB", None]}, index=[7, 7, 3, 1]), overrides)
    assert list(limits.iec_level[:, C2H6]) == [300, 200, 100, 100]
    assert list(limits.dlt_level[:, THC]) == [9, 150, 150, 150]
    assert list(limits.overridden["iec_level"].sum(axis=0)) == [0, 0, 4, 0, 0, 0, 0]
    assert limits_for(pd.DataFrame(index=[0])).iec_level[0, C2H6] == 90


def test_an_ieee_level_moved_past_the_other_takes_it_along():
    overrides = LimitSettings(ieee_table_1={"c2h6": 300}, ieee_table_2={"h2": 30})
    limits = limits_for(pd.DataFrame(index=[0]), overrides)
    assert limits.ieee_table_2[0, C2H6] == 300
    assert limits.ieee_table_1[0, H2] == 30
    assert limits.overridden["ieee_table_2"][0, C2H6]


@pytest.mark.parametrize(
    "section",
    [
        {"ieee_table_9": {"h2": 1}},
        {"iec_level": {"hydrogen": 1}},
        {"iec_level": {"thc": 1}},
        {"iec_level": {"h2": -1}},
        {"units": {"A": {"ieee_table_1": {"h2": 50}, "ieee_table_2": {"h2": 40}}}},
    ],
)
def test_mistaken_overrides_are_refused(section):
    with pytest.raises(ValidationError):
        LimitSettings.model_validate(section)


def test_every_table_can_be_overridden():
    assert set(standard_tables()) == set(LimitOverrides.model_fields) - {"oil", "oil_standard", "ethylene_ratio"}
