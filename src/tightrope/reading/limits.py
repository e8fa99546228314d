"""The largest input that is read. Anything beyond is refused at once; below, cost is linear in size."""

MAX_PROMPT_CHARS = 10_000_000  # One prompt or one whole chat: over two million tokens of English.
MAX_LINE_CHARS = 100_000_000  # One line, one CSV cell, or a whole JSON document.
MAX_NESTING = 100  # Of a suite. Its columns are stored one level down, so a file may have one more.
MAX_IMAGE_BYTES = 20_000_000
MAX_WORKBOOK_BYTES = 1_000_000_000  # Unpacked. A workbook is read whole.
MAX_TITLE_LINES = 50  # How far down a spreadsheet's header may be.
