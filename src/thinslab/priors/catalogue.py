"""Every prior and distribution by name."""

from thinslab.priors.distributions import Beta, HalfCauchy, HalfNormal, ScaledChi, Uniform
from thinslab.priors.horseshoe import Horseshoe, RegularizedHorseshoe
from thinslab.priors.laplace import Laplace
from thinslab.priors.ridge import Ridge
from thinslab.priors.spike_slab import SoftSpikeSlab, SpikeSlab

PRIORS = {
    kind.__name__: kind
    for kind in (SpikeSlab, SoftSpikeSlab, Laplace, Ridge, Horseshoe, RegularizedHorseshoe)
}
DISTRIBUTIONS = {kind.__name__: kind for kind in (Uniform, Beta, HalfNormal, HalfCauchy, ScaledChi)}
