// Problems that run side by side. Their variables lie one problem after another in arrays that they all share.

// Field for field the PROBLEM of batch.py.
struct Problem {
    long long first, count;        // Its variables.
    long long split;               // How many of them are in group 0; the rest are in group 1.
    long long base, stride;        // Its kernel matrix, within the stored values.
    long long first_moved, moved;  // Its entries in the list of moves.
    long long steps, step_limit, rounds;
    long long stale_rounds;  // In a row, that moved little and left the violation above `least`.
    long long is_active;
    double goal, violation, least;
    double top[2];  // Each group's largest -G that can be followed up, when the working set was chosen.
};

// A variable's state. Scanning one byte instead of a coefficient and two bounds is what makes choosing cheap.
enum State { CAN_RISE = 1, CAN_FALL = 2, FREE = 3, CHOSEN = 4 };

__device__ unsigned char state_of(double coef, double lower, double upper) {
    return (coef < upper ? CAN_RISE : 0) | (coef > lower ? CAN_FALL : 0);
}

extern "C" __global__ void mark_states(
    const double* __restrict__ coefs, const double* __restrict__ lowers, const double* __restrict__ uppers,
    long long count, unsigned char* __restrict__ states
) {
    const long long k = thread_number();
    if (k < count) states[k] = state_of(coefs[k], lowers[k], uppers[k]);
}

// Copies the values among each working set together. A working set has blockDim.x slots, and -1 in the empty ones.
// `places` holds each variable's place in its problem's matrix. The problem is blockIdx.y.
extern "C" __global__ void __launch_bounds__(1024) gather_blocks(
    const Problem* __restrict__ problems, const double* __restrict__ stored, const long long* __restrict__ places,
    const long long* __restrict__ working_sets, double* __restrict__ blocks
) {
    const Problem& p = problems[blockIdx.y];
    const long long size = blockDim.x, *chosen = working_sets + blockIdx.y * size;
    if (!p.is_active || chosen[threadIdx.x] < 0) return;
    const double* column = stored + p.base + places[p.first + chosen[threadIdx.x]];
    for (long long slot = blockIdx.x; slot < size; slot += gridDim.x) {
        if (chosen[slot] >= 0) {
            blocks[(blockIdx.y * size + slot) * size + threadIdx.x] = column[places[p.first + chosen[slot]] * p.stride];
        }
    }
}

// Adds the stored kernel rows of each problem's moves to the gradients of all its variables. The problem is blockIdx.y.
extern "C" __global__ void add_moves(
    const Problem* __restrict__ problems, const double* __restrict__ stored, const long long* __restrict__ places,
    const long long* __restrict__ moved_rows, const double* __restrict__ drops, double* __restrict__ neg_gradients
) {
    const Problem& p = problems[blockIdx.y];
    const long long k = thread_number();
    if (k >= p.count || !p.moved) return;
    const double* column = stored + p.base + places[p.first + k];
    neg_gradients[p.first + k] +=
        sum_of_rows(column, p.stride, moved_rows + p.first_moved, drops + p.first_moved, p.moved);
}
