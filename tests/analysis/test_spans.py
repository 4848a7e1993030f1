import warnings

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kinesic.analysis.spans import Spans

VALUES = st.lists(st.sampled_from([np.nan, -1.0, 0.0, 2.5, 7.0]), min_size=12, max_size=12)
SLICES = st.lists(st.lists(st.integers(0, 12), min_size=2, max_size=2).map(sorted), max_size=6)


@given(VALUES, SLICES)
def test_statistics_are_those_of_each_slice_alone(values, ends):
    values, slices = np.array(values), [slice(*pair) for pair in ends]
    spans = Spans.of_slices(slices)
    known = [np.isfinite(values[run]).any() for run in slices]
    with warnings.catch_warnings(action="error"):
        for name in ("max", "min", "sum", "mean"):
            expected = [
                getattr(np, f"nan{name}")(values[run]) if is_known else np.nan
                for run, is_known in zip(slices, known, strict=True)
            ]
            np.testing.assert_allclose(getattr(spans, name)(values), expected)
    assert spans.argmax(values).tolist() == [
        run.start + np.nanargmax(values[run]) if is_known else -1
        for run, is_known in zip(slices, known, strict=True)
    ]
    assert set(np.flatnonzero(spans.mask(12))) == {at for a, b in ends for at in range(a, b)}
    assert [run for batch in spans.batches(5) for run in spans[batch].slices()] == slices
