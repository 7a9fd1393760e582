from .errors import NotSeparableError as NotSeparableError
from .nu_svc import NuSVC as NuSVC
from .one_class import OneClassSVM as OneClassSVM
from .regression import SVR as SVR
from .regression import NuSVR as NuSVR
from .svc import SVC as SVC
