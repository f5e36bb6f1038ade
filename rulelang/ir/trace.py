"""The fields that `--trace` adds to each delivered record."""

from rulelang.values.types import TEXT, Type

# Until they are written, they have names that no field can have, so that none is lost under them.
FILE, ROW, VERSION, RULES = "\0file", "\0row", "\0version", "\0rules"
HEADINGS = {FILE: "_file", ROW: "_row", VERSION: "_version", RULES: "_rules"}
TYPES = dict.fromkeys(HEADINGS, TEXT) | {ROW: Type("number", scale=0)}
JOINT = " > "
