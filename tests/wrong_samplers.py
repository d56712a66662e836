"""Deliberately wrong samplers. The exactness tests must catch each, or they prove nothing."""

import numpy as np

from thinslab.engine.chain import Chain
from thinslab.engine.model import Scale


class WithoutJacobian(Chain):
    """Steps on the logarithm of each scale, but forgets the change of variable."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.prior.scales[:, Scale._fields.index("power")] -= 1


class EagerBirths(Chain):
    """Gives birth 30% too readily."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.prior.log_set_prior[:] += np.log(1.3) * np.arange(len(self.prior.log_set_prior))


class StaleNorms(Chain):
    """Refreshes small variances against column lengths that are half what they should be."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.data = self.data._replace(norms=0.25 * self.data.norms)
