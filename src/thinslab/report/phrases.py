"""Numbers and scales as a reader would say them."""

import math

from thinslab.posterior.response import Response


def number(value: float, digits: int = 3) -> str:
    """12,300 and 0.00123, with an exponent only beyond those, and a real minus sign."""
    if not math.isfinite(value):
        return "–"
    rounded = float(f"{value:.{digits}g}")
    if 1e-4 <= abs(rounded) < 1e7:
        text = f"{rounded:,.{max(digits - 1 - math.floor(math.log10(abs(rounded))), 0)}f}"
    else:
        text = f"{rounded + 0:.{digits}g}"
    return text.replace("-", "−")


def effect_scale(response: Response, target: str) -> str:
    """What an effect changes."""
    if response.binary:
        return "probit score"
    kind = response.transform.kind
    return target if kind == "identity" else f"{kind}({target})"
