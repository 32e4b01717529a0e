"""How much a corpus may hold. It is read into memory, so anything larger is refused before it fills it."""

MAX_BYTES = 2**30  # of one file, once unpacked
MAX_ROWS = 5_000_000
MAX_COLUMNS = 200
MAX_CHARACTERS = 100_000  # of one source or target
MAX_TOKENS = 1_000  # that a model reads or writes of one side; attention is quadratic in this
