from .base import Kernel as Kernel
from .feature_map import FeatureMap as FeatureMap
from .standard import RBF as RBF
from .standard import Laplacian as Laplacian
from .standard import Linear as Linear
from .standard import Polynomial as Polynomial
from .standard import Sigmoid as Sigmoid
from .validity import check_kernel as check_kernel
