"""The lines that LIBSVM prints. Scripts parse them, so their wording is fixed."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from separatrix.formats.libsvm.training import Trained


def noise_lines(scale: float, gap: str = "") -> str:
    return (
        "Prob. model for test data: target value = predicted value + z,\n"
        f"z: Laplace distribution e^(-|z|/sigma)/(2sigma),sigma={gap}{scale:g}"
    )


def training_lines(trained: "Trained") -> Iterator[str]:
    model = trained.model
    if model.probA.size and not model.label.size:
        yield noise_lines(model.probA[0], gap=" ")
    for optimum in trained.optima:
        yield f"optimization finished, #iter = {optimum.steps}"
        if optimum.equivalent is not None:
            yield "{} = {:f}".format(*optimum.equivalent)
        yield f"obj = {optimum.objective:f}, rho = {optimum.rho:f}"
        yield f"nSV = {optimum.support}, nBSV = {optimum.bounded}"
    if model.label.size:
        yield f"Total nSV = {model.nr_sv.sum()}"
