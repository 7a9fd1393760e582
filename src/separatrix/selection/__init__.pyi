from .comparing import compare as compare
from .results import Comparison as Comparison
from .results import Tuning as Tuning
from .tuning import tune as tune
