"""Dating tapes from a table. It shares the annotations' reader, pages, problem rows and undo."""
