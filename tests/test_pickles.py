import pickle

import numpy as np
import pytest

from bev_plugins.pickles import unpickle


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_arrays_and_scalars_come_back_as_they_were(protocol):
    grid = np.arange(6).reshape(2, 3)
    arrays = [grid.astype(kind) for kind in ("f4", ">f8", "u1", "?")] + [grid.T, np.empty((0, 2))]
    data = {"arrays": arrays, "scalars": [np.int32(-3), np.float32(0.5), np.True_], "text": "é"}
    np.testing.assert_equal(unpickle(pickle.dumps(data, protocol)), data)


@pytest.mark.parametrize("value", [np.array([None]), np.zeros(1, "f4,O"), print])
def test_objects_are_refused(value):
    with pytest.raises(pickle.UnpicklingError):
        unpickle(pickle.dumps(value))
