"""Tell a column that only names its rows from a measurement.

Values alone cannot: a row number and x = 0, 1, 2, ... are the same numbers. So whole numbers also need a telling name.
"""

import re
from collections.abc import Iterable

import numpy as np

from separatrix._warnings import warn
from separatrix._wording import listed
from separatrix.tables.column import are_whole
from separatrix.tables.table import Table

MIN_IDENTIFIER_ROWS = 20  # In fewer rows than this, values that never repeat may be chance.
UNIQUE_SHARE = 0.9  # Of an identifier's rows; a few may be entered twice.
SPREAD = 4  # Measurements that fill a quarter of their range would collide; a sample of serial numbers does not.

_SURELY = re.compile(r"(?i:(^|[\W_])(id|rowid|uid|uuid|guid)$|^id[\W_]|^unnamed: 0$)|[a-z]I[dD]$")
_PERHAPS = re.compile(
    r"(?i:^$|#|№|(^|[\W_])(index|idx|row|rownames|serial|key|code|ref|no|nr|num|number|record|case|obs|"
    r"observation|instance|sample|subject|participant|respondent|patient|student|customer|user|account|order|ticket|"
    r"invoice)[\W_]*$)|[a-z](Index|Key|Code|No|Nr|Num|Number)$"
)


def is_named_id(name: str) -> bool:
    """Whether the name settles it, however few the rows and whatever their range."""
    return _SURELY.search(name) is not None


def may_be_serial(name: str | None, position: int, width: int) -> bool:
    """Whether a column is called like a serial number or, in a table without names, placed like one."""
    if name is None:
        return position == 0 and width > 2
    return is_named_id(name) or _PERHAPS.search(name) is not None


def is_identifier(table: Table, position: int, thinning: float = 1.0) -> bool:
    """In a file sorted by label, it would even seem to predict. The table may hold one row in every ``thinning``."""
    column, origin = table.columns[position], table.origin
    present, named_id = column.values[~column.missing], is_named_id(column.name)
    if column.name in origin.stated or len(present) < (2 if named_id else MIN_IDENTIFIER_ROWS):
        return False
    if column.kind == "category":
        return bool(np.count_nonzero(np.bincount(present) == 1) > UNIQUE_SHARE * len(present))
    name = column.name if origin.named else None
    if column.kind != "number" or not may_be_serial(name, position, len(table.columns)) or not are_whole(present):
        return False
    crowded = float(present.max()) - float(present.min()) < SPREAD * thinning * len(present)
    return (named_id or crowded) and len(np.unique(present)) == len(present)


def warn_of_identifiers(names: Iterable[object]) -> None:
    """For a model that has nothing else to learn from."""
    warn(
        f"No column varies but {listed(names)}, which seems only to name the rows. So the model may do no "
        "better than guessing on new rows; add columns that describe them."
    )
