from .table_model import TableModel as TableModel
