"""Values from outside (a link, a file, a lesson or the browser) as their types. msgspec does the checking."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, inspect

from knn_core import InputError
from knn_core.reading import typed_number

LARGEST = 1e150  # squares of differences must stay finite

LONGEST_TEXT = 10_000
Text = Annotated[str, Meta(max_length=LONGEST_TEXT)]
Number = Annotated[float, Meta(ge=-LARGEST, le=LARGEST)]


def one_of(names: Iterable[str]) -> Any:
    """The type of these names and no other."""
    return Literal[tuple(names)]


def parsed(text: str | bytes) -> Any:
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        raise InputError("It is damaged, or was cut short when it was copied.") from None


def checked(value: Any, kind: Any, name: str) -> Any:
    """`value` as the type `kind`, or an InputError about `name` or the part of it that is wrong.

    A part is called by the `title` in its Meta, or else by its field's name. Text may spell a number or a flag.
    """
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        if isinstance(error.__cause__, InputError):  # from a record's own __post_init__
            raise error.__cause__ from None
        raise InputError(_explained(str(error), inspect.type_info(kind), name)) from None


def typed_whole_number(text: str, name: str) -> int:
    """A field's text, in any spelling that a file may have."""
    if not (number := typed_number(text)).is_integer():
        raise InputError(f"{name} must be a whole number, not {text.strip()[:40]!r}.")
    return int(number)


def _explained(error: str, kind: inspect.Type, name: str) -> str:
    fault, _, path = error.rpartition(" - at ") if error.endswith("`") and " - at " in error else (error, "", "")
    kind, name = _bare(kind, name)
    for field, position in re.findall(r"\.(\w+)|\[(\d+|\.\.\.)\]", path):
        if field:
            kind, name = _bare(_fields(kind)[field], field)
        elif isinstance(kind, inspect.TupleType):
            kind, name = _bare(kind.item_types[int(position)], f"Each part of {_lower(name)}")
        else:
            item = kind.value_type if isinstance(kind, inspect.DictType) else kind.item_type  # type: ignore[attr-defined]
            kind, name = _bare(item, f"Each of {_lower(name)}")
    if path.startswith("`key`") and isinstance(kind, inspect.DictType):
        kind, name = _bare(kind.key_type, f"Each name in {_lower(name)}")
    if missing := re.match(r"Object missing required field `(.*)`", fault):
        return f"{missing[1]} is missing."
    if unknown := re.match(r"Object contains unknown field `(.*)`", fault, re.DOTALL):
        return f"{name} has no {unknown[1][:40]!r}. It may have: {', '.join(_fields(kind))}."
    return f"{name} must be {_described(kind)}."


def _bare(kind: inspect.Type, name: str) -> tuple[inspect.Type, str]:
    """A type without its title and its `| None`, and what to call a value of it."""
    if isinstance(kind, inspect.Metadata):
        return _bare(kind.type, (kind.extra_json_schema or {}).get("title", name))
    if isinstance(kind, inspect.UnionType) and len(kind.types) == 2 and kind.includes_none:
        return _bare(next(each for each in kind.types if not isinstance(each, inspect.NoneType)), name)
    return kind, name


def _fields(record: Any) -> dict[str, inspect.Type]:
    return {field.encode_name: field.type for field in record.fields}


def _lower(name: str) -> str:
    return name[:1].lower() + name[1:]


def _described(kind: inspect.Type) -> str:
    match kind:
        case inspect.IntType(ge=low, le=high):
            return "a whole number" + _span(low, high)
        case inspect.FloatType(ge=least, le=most):
            return "a number" + _span(least, most) * (most != LARGEST)
        case inspect.BoolType():
            return "true or false"
        case inspect.StrType(pattern=pattern, max_length=longest):
            return "some words" if pattern else f"text of at most {longest:,} characters" if longest else "text"
        case inspect.LiteralType(values=values):
            return f"one of: {', '.join(map(str, values))}"
        case inspect.TupleType(item_types=items):
            return f"a list of {len(items)} items"
        case inspect.CollectionType(min_length=fewest, max_length=longest):
            return f"a list of {fewest or 0} to {longest:,} items" if longest else "a list"
        case inspect.UnionType(types=kinds):
            return " or ".join(_described(_bare(each, "")[0]) for each in kinds if each != inspect.NoneType())
    return "a set of named values"


def _span(low: float | None, high: float | None) -> str:
    return "" if low is None else f" of at least {low:,}" if high is None else f" from {low:,} to {high:,}"
