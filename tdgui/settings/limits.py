"""What tdgui refuses to go beyond. Each is checked before anything of that size is allocated."""

TABLE_CELLS = 50_000_000  # states × actions
MEMORY_CELLS = 250_000_000  # in an algorithm's own tables
ACTIVE_FEATURES = 100_000  # of one state
VALUE = 1e100  # the size of a number that a user puts in a table
MAP_SIDE = 500
DIMENSIONS = 64  # of an observation
STATE_NUMBERS = 256  # in the state of a task that is plain functions
TEXT_BYTES = 5_000_000  # a settings, study or map file
TABLE_FILE_BYTES = 2_000_000_000  # a Q-table or a log of transitions
UNPACKED_BYTES = 8_000_000_000  # a run file
HEADER_BYTES = 200_000_000  # its settings and record
CONFIGURATIONS = 10_000
STUDY_RUNS = 50_000_000  # configurations × seeds
DEFAULT_MAX_STEPS = 1_000  # for an environment that states no step limit
ACTIONS = 100_000
SUBMISSION_SECONDS = 20  # for one function in a class's folder, unless the teacher gives another limit
