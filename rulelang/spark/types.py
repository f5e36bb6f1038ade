"""Spark's types as Arrow's, and back. Spark's own conversions are internal, and differ between versions."""

from typing import Any

import pyarrow as pa
from pyspark.sql import types

_SCALARS = {
    "string": pa.string(),
    "boolean": pa.bool_(),
    "byte": pa.int8(),
    "short": pa.int16(),
    "integer": pa.int32(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "binary": pa.binary(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us", "UTC"),
    "timestamp_ntz": pa.timestamp("us"),
    "time": pa.time64("ns"),
    "daytimeinterval": pa.duration("us"),
    "void": pa.null(),
    "char": pa.string(),
    "varchar": pa.string(),
    "variant": pa.struct([("value", pa.binary()), ("metadata", pa.binary())]),
}


class UnsupportedType(Exception):
    """A type that Spark cannot hand to Python as Arrow."""


def arrow_type_of(type: types.DataType) -> Any:
    """Raises UnsupportedType."""
    if isinstance(type, types.DecimalType):
        return pa.decimal128(type.precision, type.scale)
    if isinstance(type, types.ArrayType):
        return pa.list_(arrow_type_of(type.elementType))
    if isinstance(type, types.MapType):
        return pa.map_(arrow_type_of(type.keyType), arrow_type_of(type.valueType))
    if isinstance(type, types.StructType):
        return pa.struct([(field.name, arrow_type_of(field.dataType)) for field in type])
    if isinstance(type, types.UserDefinedType):
        return arrow_type_of(type.sqlType())
    if type.typeName() not in _SCALARS:
        raise UnsupportedType(type.simpleString())
    return _SCALARS[type.typeName()]


def spark_type_of(type: Any) -> types.DataType:
    """For the types that rules can write, and those of the tagged table."""
    if pa.types.is_decimal(type):
        return types.DecimalType(type.precision, type.scale)
    if pa.types.is_list(type):
        return types.ArrayType(spark_type_of(type.value_type))
    if pa.types.is_struct(type):
        return types.StructType([types.StructField(field.name, spark_type_of(field.type)) for field in type])
    if pa.types.is_timestamp(type):
        return types.TimestampType()
    return {
        pa.string(): types.StringType(),
        pa.binary(): types.BinaryType(),
        pa.bool_(): types.BooleanType(),
        pa.int64(): types.LongType(),
        pa.date32(): types.DateType(),
    }[type]


def reaches_variant(type: types.DataType, path: tuple[str, ...]) -> bool:
    """Whether the value at a path is a VARIANT, lies inside one, or holds one."""
    if isinstance(type, types.StructType):
        fields = [field for field in type if not path or field.name == path[0]]
        return any(reaches_variant(field.dataType, path[1:]) for field in fields)
    if isinstance(type, types.ArrayType):
        return reaches_variant(type.elementType, path)
    if isinstance(type, types.MapType):
        return reaches_variant(type.valueType, path[1:])
    return type.typeName() == "variant"
