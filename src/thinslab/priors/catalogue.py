"""Every prior and distribution by name."""

import re

from thinslab.errors import InputError
from thinslab.priors.base import Prior
from thinslab.priors.distributions import Beta, HalfCauchy, HalfNormal, ScaledChi, Uniform
from thinslab.priors.horseshoe import Horseshoe, RegularizedHorseshoe
from thinslab.priors.laplace import Laplace
from thinslab.priors.ridge import Ridge
from thinslab.priors.spike_slab import SoftSpikeSlab, SpikeSlab

PRIORS: dict[str, type[Prior]] = {
    kind.__name__: kind
    for kind in (SpikeSlab, SoftSpikeSlab, Laplace, Ridge, Horseshoe, RegularizedHorseshoe)
}
DISTRIBUTIONS = {kind.__name__: kind for kind in (Uniform, Beta, HalfNormal, HalfCauchy, ScaledChi)}


def prior_kind(name: str | type[Prior]) -> type[Prior]:
    """The class meant by SpikeSlab, "SpikeSlab", "spike-slab" or "spike_slab"."""
    letters = re.sub(r"[\W_]", "", str(getattr(name, "__name__", name))).lower()
    for kind in PRIORS.values():
        if kind.__name__.lower() == letters:
            return kind
    raise InputError(f"prior must name one of {', '.join(PRIORS)}, not {name!r}.")
