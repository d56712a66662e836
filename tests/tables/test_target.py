import numpy as np
import pandas as pd
import pytest

from thinslab import InputError
from thinslab.tables.encoder import fit_encoder
from thinslab.tables.target import TargetTransform, target_notes


@pytest.mark.parametrize(
    ("spec", "y"), [(None, [-1, 0, 3]), ("log", [0.01, 1, 50]), ((0, 100), [0, 37, 100])]
)
def test_inverse_jacobian_and_state(spec, y):
    transform = TargetTransform.from_state(TargetTransform.of(spec, y).to_state())
    z = transform.forward(y)
    np.testing.assert_allclose(transform.inverse(z), y, atol=1e-12)
    inward = np.array([1e-6, 1e-6, -1e-6])
    slope = inward / (transform.inverse(z + inward) - y)
    np.testing.assert_allclose(transform.log_jacobian(y), np.log(slope), atol=1e-4)


def test_predictions_stay_in_bounds():
    y = TargetTransform.of((0, 100)).inverse(np.linspace(-1000, 1000, 4000).reshape(2, -1))
    assert (y.min(), y.max()) == (0, 100)
    assert np.all(np.diff(y.ravel()) >= 0)


@pytest.mark.parametrize(
    ("spec", "message"),
    [("log", "0 in row 'a'"), ((0, 100), "104 in row 'b'"), ((1, 0), "lower first"), ("01", "must be None")],
)
def test_the_impossible_is_refused(spec, message):
    with pytest.raises(InputError, match=message):
        TargetTransform.of(spec, pd.Series({"a": 0, "b": 104}))


def notes_on(X, y, transform=None):
    encoder, encoded = fit_encoder(X)
    return " ".join(target_notes(y, encoded, encoder, TargetTransform.of(transform)))


def test_skew_prompts_a_note():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 5)), np.exp(2 * rng.normal(size=40))
    assert "--log-target" in notes_on(X, y)
    assert notes_on(X, y, "log") == notes_on(X, np.log(y)) == ""


def test_a_second_outcome_is_pointed_out():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.normal(size=(60, 2)), columns=["a", "b"]), rng.normal(size=60)
    assert "'area' alone explains" in notes_on(X.assign(area=1e163 * (y + 0.1 * X["a"])), y)
    assert "outcome rather than a condition: 'Conversion (%)'" in notes_on(
        X.rename(columns={"a": "Conversion (%)"}), y
    )
    screen = pd.DataFrame({"base": list("AB") * 30, "ligand": list("XYZ") * 20, "signal": X["a"]})
    assert "outcome rather than a condition: 'signal'" in notes_on(screen, y)
    assert notes_on(X, y) == ""
