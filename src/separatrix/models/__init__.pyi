from .costs import CostSensitive as CostSensitive
from .table_model import TableModel as TableModel
