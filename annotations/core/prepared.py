"""Queries that are built and compiled once, for code that runs them often. Only the SQL is kept, never an answer.

Django takes many times longer to build and compile a small query than the database takes to run it.
"""

import inspect
from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import copy
from datetime import date, timedelta
from enum import Enum
from functools import wraps
from operator import itemgetter
from types import MethodType
from typing import Any, NamedTuple, ParamSpec, TypeVar
from uuid import UUID

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Manager, QuerySet, Value
from django.http import Http404

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")
Reader = Callable[[Sequence[Any]], Any]
"""Finds one value in a call's arguments, such as the second one's `pk`."""

_LIST_MARK = "/* list */"
_PARAMETER_TYPES = (int, float, str, UUID, date, timedelta)
STATEMENTS: "defaultdict[object, list[_Statement]]" = defaultdict(list)
"""What this process has compiled, by the function that built it."""


def prepared(build: Callable[Arguments, "QuerySet[Any, Row]"]) -> Callable[Arguments, list[Row]]:
    """Turn a function that builds a QuerySet into one that returns its rows, and that builds it only once.

    `build` gets stand-ins for its arguments, and for their attributes. A number, text, UUID or time becomes a parameter
    of the SQL, and so does a list of those, for `__in`. None, a boolean or an enum stays itself, and each of its values
    gets SQL of its own, so `build` may branch on it, as `visible_to` does on a person's level. A tuple can be looped
    over.

    `build` must read nothing but its positional arguments: pass it the time, and write `filter(recording=recording)`
    for `recording.calls`.
    """

    @wraps(build)
    def run(*arguments: Any) -> list[Row]:
        statements = STATEMENTS[build]
        statement = next((each for each in statements if each.fits(arguments)), None)
        if statement is None:
            statements.append(statement := _compile(build, arguments))
        try:
            return statement.rows(arguments)
        except OverflowError:
            # SQLite cannot take a number of over 64 bits, as from an address. Django knows that it matches nothing.
            return list(build(*arguments))  # type: ignore[call-arg]

    return run  # type: ignore[return-value]


def first(rows: Sequence[Row]) -> Row | None:
    return rows[0] if rows else None


def first_or_404(rows: Sequence[Row]) -> Row:
    if not rows:
        raise Http404
    return rows[0]


def _shape_of(value: Any) -> Any:
    """All about a value on which the SQL may depend."""
    if value is None or isinstance(value, bool | Enum):
        return type(value), value
    if type(value) is tuple:
        return tuple, len(value)
    return value.__class__, bool(value)


class _Parameter(Expression):
    """A place in the SQL for a value that each call gives."""

    def __init__(self, read: Reader, output_field: Any, is_true: bool) -> None:
        super().__init__(output_field)
        self.read, self._is_true = read, is_true

    def __bool__(self) -> bool:
        return self._is_true

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]

    def get_group_by_cols(self) -> list[Any]:
        return []

    def values(self, arguments: Sequence[Any], connection: Any) -> list[Any]:
        return [self.output_field.get_db_prep_value(self.read(arguments), connection)]


class _ListParameter(_Parameter):
    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return f"({_LIST_MARK})", [self]

    def values(self, arguments: Sequence[Any], connection: Any) -> list[Any]:
        return [self.output_field.get_db_prep_value(value, connection) for value in self.read(arguments)]


class _Tracer:
    """Makes the stand-ins for one call's arguments, and notes the shape of each value that is read from them."""

    def __init__(self, arguments: Sequence[Any]) -> None:
        self.arguments = arguments
        self.shapes: list[tuple[Reader, Any]] = []
        self._is_reading = False

    def stand_in(self, read: Reader) -> Any:
        self._is_reading = True
        try:
            value = read(self.arguments)
            self.shapes.append((read, _shape_of(value)))
        finally:
            self._is_reading = False
        if value is None or isinstance(value, bool | Enum):
            return value
        if isinstance(value, _PARAMETER_TYPES):
            return _Parameter(read, Value(value).output_field, bool(value))
        if isinstance(value, list):
            return _ListParameter(read, Value(value[0]).output_field, True) if value else []
        if type(value) is tuple:
            return tuple(self.stand_in(_item_reader(read, place)) for place in range(len(value)))
        if isinstance(value, Manager | QuerySet | set | dict) or callable(value):
            raise TypeError(f"A prepared query cannot take a {type(value).__name__}.")
        return _ObjectStandIn(self, read, value.__class__)

    def forbid_queries(self, execute: Callable[..., Any], *query: Any) -> Any:
        if not self._is_reading:
            raise TypeError("A prepared query cannot run another while it is built: that answer would be kept.")
        return execute(*query)


def _item_reader(read: Reader, place: int) -> Reader:
    return lambda arguments: read(arguments)[place]


class _ObjectStandIn:
    """Passes for an object, such as a model's instance. Its attributes are stand-ins, and its methods see those."""

    def __init__(self, tracer: _Tracer, read: Reader, kind: type) -> None:
        self._tracer, self._read, self._kind = tracer, read, kind

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._kind

    def __getattr__(self, name: str) -> Any:
        if inspect.isfunction(method := getattr(self._kind, name, None)):
            return MethodType(method, self)
        read = self._read
        return self._tracer.stand_in(lambda arguments: getattr(read(arguments), name))

    def resolve_expression(self, *arguments: Any, **options: Any) -> Any:
        """In a filter it is its id."""
        return self.pk.resolve_expression(*arguments, **options)


class _Statement(NamedTuple):
    shapes: list[tuple[Reader, Any]]
    queryset: QuerySet[Any, Any]
    compiler: Any
    sql: str
    parameters: Sequence[Any]

    def fits(self, arguments: Sequence[Any]) -> bool:
        return all(_shape_of(read(arguments)) == shape for read, shape in self.shapes)

    def rows(self, arguments: Sequence[Any]) -> list[Any]:
        """Run it. The QuerySet makes its rows as usual, with a compiler that has its SQL already."""
        queryset, compiler = self.queryset.all(), copy(self.compiler)
        compiler.connection = connection = connections[DEFAULT_DB_ALIAS]
        sql, values = self.sql, []
        for each in self.parameters:
            values += (given := each.values(arguments, connection) if isinstance(each, _Parameter) else [each])
            if isinstance(each, _ListParameter):
                sql = sql.replace(_LIST_MARK, ", ".join(["%s"] * len(given)), 1)
        compiler.as_sql = lambda: (sql, values)
        queryset.query.get_compiler = lambda *_, **__: compiler  # type: ignore[method-assign]
        return list(queryset)


def _compile(build: Callable[..., QuerySet[Any, Any]], arguments: Sequence[Any]) -> _Statement:
    tracer = _Tracer(arguments)
    with connections[DEFAULT_DB_ALIAS].execute_wrapper(tracer.forbid_queries):
        queryset = build(*(tracer.stand_in(itemgetter(place)) for place in range(len(arguments))))
    compiler = queryset.all().query.get_compiler(DEFAULT_DB_ALIAS)
    try:
        sql, parameters = compiler.as_sql()
    except EmptyResultSet:
        sql, parameters = "", ()
    return _Statement(tracer.shapes, queryset, compiler, sql, parameters)
