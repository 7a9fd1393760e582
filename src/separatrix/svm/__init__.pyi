from .errors import NotSeparableError as NotSeparableError
from .svc import SVC as SVC
