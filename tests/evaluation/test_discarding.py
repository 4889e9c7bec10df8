from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iris_studio.evaluation.discarding import discard_curve


@given(
    st.lists(st.sampled_from([np.nan, -2.5, 0, 1, 2, 3, 7]), min_size=9, max_size=9),
    st.dictionaries(st.sampled_from(list(combinations(range(9), 2))), st.booleans(), min_size=1),
    st.sampled_from(["lowest", "highest"]),
)
def test_the_curve_equals_discarding_step_by_step(values, rejected, worst):
    values = np.array(values, float)
    paired = {image for pair in rejected for image in pair}
    unknown = {image for image in paired if np.isnan(values[image])}
    steps = [(np.nan, set())] + [(np.nan, unknown)] * bool(unknown)
    for limit in sorted({values[image] for image in paired - unknown}, reverse=worst == "highest"):
        steps.append((limit, steps[-1][1] | {image for image in paired if values[image] == limit}))
    expected = [
        (limit, len(gone) / len(paired), 1 - len(left) / len(rejected), np.mean(left))
        for limit, gone in steps
        if (left := [wrong for pair, wrong in rejected.items() if not gone & {*pair}])
    ]
    curve = discard_curve(values, np.array(list(rejected)), np.array(list(rejected.values())), worst=worst)
    assert np.transpose(curve) == pytest.approx(np.array(expected), nan_ok=True)
    assert (curve.ideal(curve.pairs) <= curve.frr + 1e-12).all()
