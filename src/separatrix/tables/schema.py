"""The columns that a model was trained on, and how later tables are matched to them."""

from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np

from separatrix._types import Matrix
from separatrix._wording import listed, quoted
from separatrix.tables.column import KINDS, Column, Kind
from separatrix.tables.convert import as_kind, as_table
from separatrix.tables.names import Key, component_names, folded, gathered_names, suggestion
from separatrix.tables.table import Table


@dataclass(frozen=True)
class Schema:
    names: tuple[str, ...]  # Of the features.
    kinds: tuple[Kind, ...]
    layout: tuple[str, ...]  # Every column of the training data, to match tables that have no header.
    named: bool = True
    target: str | None = None
    date_order: str | None = None
    sparse_width: int | None = None
    sparse_base: int | None = None
    unused: frozenset[str] = frozenset()  # Features that the model left out, which later tables may lack.
    vectors: tuple[tuple[str, int], ...] = ()  # The name and length of each. Its components are among ``names``.
    zero_if_absent: tuple[str, ...] = ()  # The keys that records leave out to say False or 0.
    fingerprint: tuple[int, ...] = ()  # Of the training rows, where a command fitted the model.

    @classmethod
    def of(cls, table: Table, target: Key | None = None) -> Self:
        origin = table.origin
        target = None if target is None else table.column(target).name
        features = [column for column in table.columns if column.name != target]
        names = {column.name for column in features}
        if table.sparse is not None and features:
            raise ValueError(f"{origin.name} still holds its labels; give {features[0].name!r} as the target.")
        return cls(
            names=tuple(column.name for column in features),
            kinds=tuple(column.kind for column in features),
            layout=origin.layout,
            named=origin.named,
            target=target,
            date_order=origin.date_order,
            sparse_width=None if table.sparse is None else table.sparse.shape[1],
            sparse_base=origin.base,
            vectors=tuple(
                (name, size) for name, size in origin.vectors.items() if names >= set(component_names(name, size))
            ),
            zero_if_absent=tuple(column.name for column in features if column.name in origin.zero_if_absent),
        )

    @property
    def needed(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name not in self.unused)

    def may_need_vector(self, name: str) -> bool:
        """Whether a later table's column of this name may be one of the training vectors."""
        return any(not self.named or folded(name) == folded(vector) for vector, _ in self.vectors)

    def match(self, X: Any, *, keep_unseen: bool = False) -> Table:
        """The training features of ``X``, in their order, with their names and kinds.

        LIBSVM data may have features that training lacked. They are dropped, or with ``keep_unseen`` come last.
        """
        table = as_table(X, like=self)
        if self.sparse_width is not None:
            return Table((), table.origin, sparse=self._sparse_rows(table, self.sparse_width, keep_unseen))
        if table.sparse is not None:
            table = self._densified(table)
        table = self._with_whole_vectors(table)
        origin = table.origin
        if table.names == self.names and tuple(column.kind for column in table.columns) == self.kinds:
            return table
        found = self.locate(table.names, origin.layout, origin.named)
        self._require(found, table)
        blank = Column("", "number", np.full(len(table), np.nan))

        def source(name: str, kind: Kind) -> Column:
            column = table.columns[found[name]] if name in found else blank
            return blank if name in self.unused and column.kind != kind else column

        columns = (
            replace(as_kind(source(name, kind), kind, origin, self.date_order), name=name)
            for name, kind in zip(self.names, self.kinds, strict=True)
        )
        origin_as_trained = replace(origin, layout=self.layout, named=self.named, vectors=dict(self.vectors))
        return Table(columns, origin_as_trained, weights=table.weights)

    def _with_whole_vectors(self, table: Table) -> Table:
        """Refuses vectors of another length than in training. A column with no cell filled has not shown its length."""
        for vector, length in self.vectors if self.named else ():
            for name, found in table.origin.vectors.items():
                if folded(name) == folded(vector) and found != length:
                    raise ValueError(
                        f"{table.where(column=name)} holds vectors of length {found:,}, but the model was trained on "
                        f"length {length:,}. Make them as in training."
                    )
            for column in [column for column in table.columns if folded(column.name) == folded(vector)]:
                if not column.missing.all():
                    raise ValueError(
                        f"{table.where(column=column.name)} must hold a vector of {length:,} numbers in every cell "
                        "that is not empty, as in training."
                    )
                gaps = (Column(each, "number", np.full(len(table), np.nan)) for each in component_names(vector, length))
                others = (other for other in table.columns if other is not column)
                table = Table((*others, *gaps), table.origin, weights=table.weights)
        return table

    def target_of(self, table: Table) -> Column:
        """The column of ``table`` that holds the true labels."""
        if self.target is None:
            raise ValueError("The model was fitted on labels given apart from the table; give the labels here too.")
        found = self.locate(table.names, table.origin.layout, table.origin.named)
        if self.target not in found:
            raise ValueError(
                f"{table.where()} has no column {quoted(self.target)} with the true labels; add it, or use predict."
            )
        return table.columns[found[self.target]]

    def locate(self, names: tuple[str, ...], layout: tuple[str, ...], named: bool) -> dict[str, int]:
        """For each feature, and the target, its position among ``names`` if it is there."""
        wanted = self.names if self.target is None else (*self.names, self.target)
        if named:
            found = _by_name(wanted, names)
            if self.named or all(name in found for name in self.names):
                return found
        without_target = tuple(name for name in self.layout if name != self.target)
        without_ignored = tuple(filter(set(wanted).__contains__, self.layout))
        for candidate in (self.layout, without_target, without_ignored, self.names):
            if len(candidate) == len(layout):
                renamed = dict(zip(layout, candidate, strict=True))
                found = {renamed[name]: position for position, name in enumerate(names) if name in renamed}
                if all(name in found for name in self.needed):
                    return found
        return {name: position for position, name in enumerate(self.names)} if len(names) == len(self.names) else {}

    def kinds_at(self, names: tuple[str, ...], named: bool) -> dict[int, Kind]:
        """The kind that each needed feature had in training, by its position among ``names``."""
        found, kinds = self.locate(names, names, named), dict(zip(self.names, self.kinds, strict=True))
        return {found[name]: kinds[name] for name in self.needed if name in found}

    def target_at(self, names: tuple[str, ...], named: bool) -> int | None:
        return self.locate(names, names, named).get(self.target or "")

    def _require(self, found: dict[str, int], table: Table) -> None:
        absent = gathered_names((name for name in self.needed if name not in found), dict(self.vectors))
        if not absent:
            return
        if not (self.named and table.origin.named):
            with_target = f" ({len(self.layout)} as in training)" if len(self.layout) != len(self.names) else ""
            others = "; leave others out with --ignore" if table.origin.format else ""
            raise ValueError(  # scikit-learn's checks look for these words.
                f"{table.where()} has {len(table.names)} features, but separatrix is expecting {len(self.names)} "
                f"features as input{with_target}. With no header to match, give the same columns in the same order"
                f"{others}."
            )
        used = set(found.values())
        spare = [name for position, name in enumerate(table.names) if position not in used]
        hint = suggestion(absent[0], spare)
        way_out = hint if hint.endswith("?") else "Add what is lacking; its cells may be empty."
        if not found and table.origin.format is not None:
            way_out = "If the first row is data, pass --no-header; if the columns were read as one, --delimiter."
        raise ValueError(f"{table.where()} lacks {listed(absent)}, which the model was trained on. {way_out}")

    def _densified(self, table: Table) -> Table:
        if table.origin.base is not None or table.sparse.shape[1] != len(self.names):  # type: ignore[union-attr]
            raise ValueError(f"{table.where()} is sparse, but the model needs the columns {listed(self.names)}.")
        return as_table(table.to_matrix().toarray())

    def _sparse_rows(self, table: Table, width: int, keep_unseen: bool) -> Matrix:
        from scipy import sparse

        rows = table.sparse
        if rows is None:
            is_matrix = len(table.columns) == width and all(column.is_numeric for column in table.columns)
            if table.origin.format is not None and not is_matrix:
                raise ValueError(f"{table.where()} is a table, but the model was trained on LIBSVM data; give those.")
            rows = sparse.csr_matrix(table.to_matrix())
        base = table.origin.base
        if base is None:  # A matrix states its width, so another width is a mistake.
            if rows.shape[1] != width:
                raise ValueError(f"X has {rows.shape[1]} features, but the model is expecting {width} features.")
            return rows
        indices = rows.indices + (base - (1 if self.sparse_base is None else self.sparse_base))
        spare = max(width, int(indices.max(initial=0)) + 1)
        below_base = indices < 0  # Index 0, unknown to a model that counts from 1.
        indices[below_base] = spare
        shape = (rows.shape[0], spare + bool(below_base.any()))
        rows = sparse.csr_matrix((rows.data, indices, rows.indptr), shape=shape).sorted_indices()
        return rows if keep_unseen or shape[1] == width else rows[:, :width]

    def _state(self) -> dict[str, Any]:
        state = {key: value for key, value in asdict(self).items() if key != "unused"}  # The model knows those.
        optional = {
            "vectors": dict(state.pop("vectors")),
            **{key: state.pop(key) for key in ("zero_if_absent", "fingerprint")},
        }
        return state | {key: value for key, value in optional.items() if value}

    @classmethod
    def _from_state(cls, state: dict[str, Any]) -> Self:
        sequences: dict[str, Any] = {key: tuple(state[key]) for key in ("names", "kinds", "layout")}
        sequences["fingerprint"] = tuple(map(int, state.get("fingerprint", ())))
        sequences["vectors"] = tuple(dict(state.get("vectors", {})).items())
        schema = cls(**state | sequences)
        names = set(schema.names)
        if not all(0 < size <= len(names) and names >= {*component_names(name, size)} for name, size in schema.vectors):
            raise ValueError("The model's vectors are not among its columns.")
        if len(schema.names) != len(schema.kinds) or not set(schema.kinds) <= set(KINDS):
            raise ValueError("The model's column names and kinds do not agree.")
        if not set(schema.zero_if_absent) <= set(schema.names):
            raise ValueError("The model's optional keys are not among its columns.")
        if not all(isinstance(name, str) for name in (*schema.names, *schema.layout, schema.target or "")):
            raise ValueError("The model's column names are not all strings.")
        if schema.date_order not in (None, "dmy", "mdy") or not isinstance(schema.sparse_width, int | None):
            raise ValueError("The model's date order or number of features is not valid.")
        if schema.sparse_base not in (None, 0, 1) or not 0 <= (schema.sparse_width or 0) <= np.iinfo(np.int32).max:
            raise ValueError("The model's range of sparse features is not valid.")
        return schema


def _by_name(wanted: tuple[str, ...], names: tuple[str, ...]) -> dict[str, int]:
    exact = {name: position for position, name in enumerate(names)}
    found = {name: exact[name] for name in wanted if name in exact}
    alike = defaultdict(list)
    for name in exact.keys() - found.keys():
        alike[folded(name)].append(exact[name])
    for name in wanted:
        if name not in found and len(alike[folded(name)]) == 1:
            found[name] = alike[folded(name)].pop()
    return found
