"""``--device``."""

import enum
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from separatrix.models import TableModel


class Device(enum.StrEnum):
    cpu = "cpu"
    cuda = "cuda"


DeviceFlag = Annotated[Device, typer.Option(help="cuda runs an SVM on an NVIDIA card.", case_sensitive=False)]


def check_device(device: Device | None, scheduler: str | None) -> None:
    """A missing card is reported before any file is read."""
    if device is not Device.cuda:
        return
    if scheduler is not None:
        raise ValueError("--device cuda works on this machine's card, and --scheduler elsewhere; drop one of them.")

    from separatrix.engine.cuda.device import require_device

    require_device()


def moved(model: "TableModel", device: Device, scheduler: str | None) -> "TableModel":
    """A loaded model, set to predict on ``device``."""
    if device is Device.cuda:
        from separatrix.models.costs import without_costs

        if not hasattr(estimator := without_costs(model.estimator_), "device"):
            raise ValueError("--device cuda is for kernel SVMs, not for Naive Bayes or a linear model; leave it out.")
        check_device(device, scheduler)
        estimator.set_params(device=device.value)
    return model
