"""How much a stream may bring. What goes past these is counted and left out."""

MAX_MESSAGE_BYTES = 4 << 20
MAX_NESTING = 16
MAX_CHANNELS = 2_000
MAX_NAME = 300
# A list this short is a vector, such as x, y and z, unless the message gives times or a rate.
MAX_VECTOR = 16
# About half a minute of 100,000 values a second.
MAX_QUEUE_BYTES = 64 << 20
# Findings that wait for a broker to return or for room on a disk.
MAX_BACKLOG = 20_000
# Findings of each type that the closing summary lists. The findings file has them all.
MAX_LISTED = 10_000
