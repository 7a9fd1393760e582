"""The engine's tuning constants. Each trades one kind of time for another, and none can make an answer wrong.

*Work* is counted in multiply-adds, of which a core does some 30 billion a second. Times are modelled, never measured,
since a clock would make results vary from run to run. Limits that safety depends on are derived where they apply, and
the sizes that are compiled into a loop stand beside it.
"""

# The solver.
HEADROOM = 0.8  # Of tol. Descending a little past it spares most second certificates.
WIDE_GAP = 10.0  # Times tol. A wider relative duality gap is worth another descent.
FURTHER_STEPS = 100_000  # For a goal below tol, beyond twice the steps that tol took.
POLISHED_SLACK = 100.0  # Times a polished goal. A smaller error bound is not worth recomputing.
SIFTED_VARIABLES = 5000  # From here, a certificate first leaves out the variables that cannot matter.
SMALL_FIT, SMALL_SEARCH = 2000, 1000  # Rows. Polishing more would take noticeably long.
MOST_SETBACKS = 3  # Tries that do not halve the violation, before rounding is blamed.
SHORT_BURST = 100  # Steps. A burst that ends sooner, short of its goal, counts towards a stall.
POLISHING_TOL = 1e-3  # A looser tol asks for no polish.
ROUGH_TOL = 0.02  # For models that only score held-out rows, where it is lost in the sampling noise.

# NumPy, in seconds.
NUMPY_VALUE = 2e-8  # A kernel value, beside its columns.
NUMPY_COLUMN = {"product": 5e-11, "difference": 1e-9}  # One dense column of it.
NUMPY_ENTRY = {"product": 1e-9, "difference": 4e-8}  # One sparse entry.
NUMPY_STEP, NUMPY_VARIABLE = 5e-5, 2e-8  # An SMO step of a list of problems, and each variable's part in it.
NUMPY_TERM = 5e-7  # A sparse entry's part in the accurate sums for w.
NUMPY_PROBLEM = 1.5e-3  # Steering one problem, with its Newton steps.
NUMPY_BLOCK_ROWS = 256  # Of a kernel matrix, computed at once.
NUMPY_MATRIX_BYTES = 64 << 20  # A kernel matrix this small is stored, whatever the cache's size.

# Threads.
THREAD_WORK = 6e6  # Less is done before another thread wakes.
BURST_WORK = 1e9  # One compiled call, during which Ctrl-C waits.
BLAS_ROWS = 150  # On fewer, BLAS starts no threads that could fight ours.
CLUSTER_WORK = 1e10  # Less is done here before a cluster's workers have the rows.

# Float32.
FLOAT32_WORK = 3e6  # In a problem's whole matrix. With less, float32 saves less than its certificate costs.
FLOAT32_COEF = 3000.0  # Times the problem's scale. Larger coefficients magnify float32's errors past mending.
BATCH_FLOAT32_COEF, BATCH_FLOAT32_TOL = 100.0, 5e-4  # Likewise. Beyond these, many of a batch would have to resume.

# Batches of small problems.
TINY_ROWS = 256  # Their whole matrix takes less time than choosing a quick way to compute it.
TINY_WORK = {"dense": 3e7, "sparse": 8e6}  # Likewise.
NEAR_ORIGIN = 8.0  # Interquartile ranges. From there, a linear kernel loses at most two digits for want of a centre.
SPARE_DIGITS = 1e11  # Times tol. Terms that add up to less can afford them.
ONE_BAND = 1000  # Rows. So few make one band, whatever their classes.
NARROW_CLASS, STORED_CLASS = 768, 512  # Rows. In larger pairs, working sets gain more than Python loses.
LEAST_BAND = 450  # Rows.
BATCH_BYTES = 26e6  # For the values of two bands. Past 32 MB, each batch would get fresh pages.
TINY_CLASS = 64  # Rows. Nearly all of them become support vectors, so every value is needed.
BATCHES_PER_THREAD = 3  # Fewer would leave threads idle at the end, and each costs a few milliseconds of Python.
BATCH_VARIABLES = {"cpu": 100_000, "reference": 200_000, "cuda": 20_000_000}  # Each takes about 150 bytes.
PILOT_ROWS, PILOT_SHARE = 600, 0.25  # Of all the rows. A larger pilot would cost more than it could gain.
FEW_VECTORS = 0.1  # Of a pair's kernel values. If its certificate needs fewer, float32 pays for computing them again.
BATCH_STEPS = 20_000  # A problem that needs more is better off with Newton steps.
VARIABLES_AT_ONCE = 32_000  # In one compiled call, during which Ctrl-C and max_time wait.

# Starts.
HEAD_START_VARIABLES = 300  # So few gain nothing from one.
COORDINATE_VARIABLES = 1000  # Coordinate descent gains nothing on fewer.
COORDINATE_PASSES = 60  # Visits to each variable. By then it has sorted most of them.
COORDINATE_STIFFNESS = 0.03  # Of the mean squared row. More slows every step; less leaves the intercept adrift.
COORDINATE_GOAL = 0.3  # Of tol, on either side of the bias.
INTERIOR_COLUMNS = 600  # The interior-point method pays for their square.
SMALL_LEVERAGE, LEAST_LEVERAGE = 5000.0, 20.0  # What SMO bears in one block, and at least in working sets.
WOLFE_ROWS = 500  # Its work grows as the cube.

# Working sets, in variables. Where kernel rows come on demand a wide block costs little; elsewhere it costs its area.
WHOLE_ON_DEMAND, WHOLE_AT_ONCE = 4096, 1000  # A problem that is taken as one block.
SET_ON_DEMAND, SET_AT_ONCE = 1024, 384
ROUND_GOAL = 0.3  # Of the violation. A working set solved further would be undone by the rows outside it.
STORED_ROUND_GOAL = 0.02  # The same from a stored matrix, whose working sets hold nearly all that matter.
STORED_SPARE_SHARE = 0.25  # Beyond those, variables that are close to moving.
LAST_NEW_SHARE = 0.08  # Of those that matter. With fewer kernel rows not yet cached, one working set takes them all.
LAST_SPARE_SHARE, LAST_ROUND_GOAL = 0.1, 0.002  # As for a stored matrix.
FILLING_SHARE = 0.3  # Of the rows that moved. If more were not cached, working sets stay small.
WORST_SHARE = 0.2  # Of the violators, from which a working set is sampled.
CARRIED_SHARE = 0.35  # Of a working set: free variables from the last round, against zigzagging.
IDLE_SHARE = 0.3  # Of the active variables, before it pays to set them aside.
STALE_ROUNDS, STALE_BURSTS = 12, 3  # Without progress, before rounding is blamed.

# Kernel rows. A cost is the work of one value.
SPARE_BYTES = 16 << 20  # What whole blocks may take, however small the cache is.
LEAST_CACHED_ROWS = 128
STORED_PAIRS = 45  # A stored row spans all classes, so with more pairs most of it is of no use to each.
GRID_COLUMNS = 48  # For integer products. With fewer, the exponential takes as long as the product.
WIDE_COST = 90.0  # Above it, using a value twice is worth the trouble.
ALWAYS_KEPT_COST = 180.0  # Above it, even the rows of variables at a bound are cached.
GATHER_COST, MIRROR_COST = 250.0, 12.0  # Of picking a scattered value from a long row, and of copying a symmetric one.
BULK_WORK = 1.5e8  # A block with less is left to come on demand.
SYMMETRY_WORK = 1.2e7  # Halving less saves less than cutting it into blocks costs.
TRIAL_SHARE, TRIAL_WORK = 0.08, 3e8  # Of a block's rows. With these computed, the violators tell how many are needed.
MOVING_SHARE = 0.36  # Of those violators, at least so many will need their kernel rows.

# Local kernels.
LOCAL_ROWS, LOCAL_COLUMNS = 4096, 256  # Fewer rows make one block, and boxes of more columns prove little.
LOCAL_SHARE = 0.25  # Of the pairs of rows, at most so many may be near each other.
DISTANT_SHARE = 0.1  # Of a working set: from everywhere else, so that multipliers can flow between neighbourhoods.
LOCAL_PIECES = 4  # For each thread, times the usual number.
SECOND_SHARE = 0.1  # Of the first neighbourhood's squared violations. A second one with less is left for later.
LOCAL_ROUND_GOAL = 0.02  # As `ROUND_GOAL`. Little of a neighbourhood is undone by the rows outside it.

# Newton steps, in nanoseconds.
LONGEST_ROUND, LONGEST_NEWTON = 5e7, 2e8  # During which Ctrl-C waits.
NEWTON_OVERHEAD = 2e5
MOST_FREE = 2048  # Variables in one factorisation.

# Prediction.
PIECE_WORK = 4e9  # During which Ctrl-C waits.
PIECE_VALUES, BLOCK_VALUES = 1 << 18, 1 << 22  # Of output, and of the kernel where they must be stored.
FEW_ROWS_WORK, WEIGHT_COST = 3e5, 20.0  # For each row, before a few rows are worth their own way; and for one weight.
KNOCKOUT_PAIRS = 190  # Those of 20 classes. With fewer, a linear model scores them all.
COMMON_SHARE = 0.25  # Of the pairs. A column that more of them use is stored dense.
DENSE_TERMS = 10  # For each support vector. With more, matrix products sum w sooner than a loop does.
FLOAT32_PREDICTION_WORK = 4e6  # With less, float32 saves less than its error bounds cost.

# CUDA.
DEVICE_STEP, DEVICE_NEWTON_OVERHEAD = 1500.0, 1e6  # Nanoseconds.
LEAST_STEPS_IN_TILES = 2000  # In a burst.
KEPT_SHARE = 0.85  # Of the active variables, below which it pays to set the others aside.
