// Sequential minimal optimisation on a working set. One block serves a problem; each thread keeps one variable in its
// registers, and a step costs two barriers and two kernel rows of kernel values.

const unsigned TAG = 1023;       // The low bits of a key, which name its slot. The key 0 is no candidate.
const double ROUND_GOAL = 0.3;   // Of the violation. A working set solved further would be undone by the rows outside.
const double WHOLE_GOAL = 1e-6;  // The same where no row is outside. Keys are floats, in units of the violation.
const int STEPS_PER_SLOT = 8;    // In one round, during which Ctrl-C waits.

// Orders as the score does, so that one integer maximum finds the winner. Keys only choose; steps are in float64.
__device__ unsigned key_of(float score) {
    const unsigned bits = __float_as_uint(score);
    return ((bits >> 31 ? ~bits : bits | 0x80000000u) & ~TAG) | threadIdx.x;
}

struct Candidate {
    double neg_gradient, coef, room;
    double curvature;  // A riser's own kernel value; for a faller, along its pair with the riser.
    bool is_free;
};

// Each warp's best candidate. Risers and fallers have one each, so that one is read while the other is written.
struct Contest {
    unsigned keys[32];
    Candidate candidates[32];

    __device__ void enter(unsigned key, Candidate candidate) {
        const unsigned best = warp_max(key);
        if (threadIdx.x % 32 == 0) keys[threadIdx.x / 32] = best;
        if (key == best && key) candidates[threadIdx.x / 32] = candidate;
    }

    // After a barrier.
    __device__ unsigned winner() const {
        return warp_max(threadIdx.x % 32 < blockDim.x / 32 ? keys[threadIdx.x % 32] : 0u);
    }
};

// The first of a pair has the largest -G; the second is the one that then gains the most (Fan, Chen and Lin, 2005).
// Groups take turns. It leaves the gradients as they were, and lists the moves that will bring all of them up to date.
extern "C" __global__ void __launch_bounds__(1024) smo_steps(
    Problem* problems, const long long* __restrict__ working_sets, const double* __restrict__ blocks,
    const long long* __restrict__ places, const double* __restrict__ lowers, const double* __restrict__ uppers,
    const double* __restrict__ neg_gradients, double* __restrict__ coefs, unsigned char* __restrict__ states,
    long long* __restrict__ moved_rows, double* __restrict__ drops
) {
    __shared__ Contest risers, fallers;
    Problem& p = problems[blockIdx.x];
    if (!p.is_active) return;
    const int size = blockDim.x, slot = threadIdx.x, groups = p.split < p.count ? 2 : 1;
    const double* column = blocks + (long long)blockIdx.x * size * size + slot;
    const long long chosen = working_sets[(long long)blockIdx.x * size + slot], k = p.first + chosen;
    const bool is_present = chosen >= 0;
    const int group = is_present ? (chosen >= p.split) : -1;
    const double lower = is_present ? lowers[k] : 0.0, upper = is_present ? uppers[k] : 0.0;
    const double own = is_present ? column[slot * size] : 0.0;
    double coef = is_present ? coefs[k] : 0.0, neg_gradient = is_present ? neg_gradients[k] : 0.0;

    const double goal = p.count <= size ? fmax(0.95 * p.goal, WHOLE_GOAL * p.violation)
                                        : fmax(0.5 * p.goal, ROUND_GOAL * p.violation);
    const double scale = fmax(block_best(Best{fabs(own), slot}).value, 1e-280);
    const double per_gradient = 1 / p.violation, per_curvature = 1 / scale;
    // Duplicate rows have zero curvature; the floor sends their step to the edge of the box.
    const double flattest = scale * 1.1e-16;
    // Steps between free variables zigzag less if they go past the pair's own minimum, as in cpu/loops/smo.py.
    const int present = block_tally(is_present).total;
    __shared__ double overshoot;  // There is no register to spare.
    if (slot == 0) overshoot = present <= 16 ? 1.0 : 1.0 + 0.55 * present / (present + 150);
    const int limit = (int)min(p.step_limit - p.steps, (long long)STEPS_PER_SLOT * size);
    // A key has few digits, so it holds the small difference from the group's last winner.
    double last_top = p.top[group == 1];

    int steps = 0;
    for (int turn = 0, settled = 0; settled < groups && steps < limit; turn = groups - 1 - turn) {
        const bool rises = group == turn && coef < upper, is_free = lower < coef && coef < upper;
        const float lead = (float)((neg_gradient - last_top) * per_gradient);
        risers.enter(rises ? key_of(lead) : 0u, Candidate{neg_gradient, coef, upper - coef, own, is_free});
        __syncthreads();
        const unsigned riser_key = risers.winner();
        const int i = riser_key & TAG;
        const Candidate riser = risers.candidates[i / 32];
        const double with_riser = riser_key && is_present ? column[i * size] : 0.0;
        if (riser_key && group == turn) last_top = riser.neg_gradient;

        const double gap = riser.neg_gradient - neg_gradient;
        const double curvature = fmax(own + riser.curvature - 2 * with_riser, flattest);
        const bool falls = riser_key && group == turn && coef > lower && gap > 0;
        const float share = (float)(gap * per_gradient);
        const float gain = __fdividef(share * share, (float)(curvature * per_curvature));
        fallers.enter(falls ? key_of(gain) : 0u, Candidate{neg_gradient, coef, coef - lower, curvature, is_free});
        if (!__syncthreads_or(falls && gap > goal)) {
            settled++;
            continue;
        }
        const int j = fallers.winner() & TAG;
        const double with_faller = is_present ? column[j * size] : 0.0;
        const Candidate faller = fallers.candidates[j / 32];
        const double stride = riser.is_free && faller.is_free ? overshoot : 1.0;
        const double wanted = stride * (riser.neg_gradient - faller.neg_gradient) / faller.curvature;
        const double step = fmin(wanted, fmin(riser.room, faller.room));
        // A variable a few roundings short of its bound would count as free, and so skew the intercept.
        const double reach = step + 4e-16 * (step + fabs(riser.coef) + fabs(faller.coef));
        if (slot == i) coef = reach >= riser.room ? upper : coef + step;
        if (slot == j) coef = reach >= faller.room ? lower : coef - step;
        neg_gradient += step * (with_faller - with_riser);
        steps++;
        settled = 0;
    }

    const double drop = is_present ? coefs[k] - coef : 0.0;
    const Tally moves = block_tally(drop != 0);
    if (is_present) {
        coefs[k] = coef;
        states[k] = state_of(coef, lower, upper);
    }
    if (drop != 0) {
        moved_rows[p.first_moved + moves.before] = places[k];
        drops[p.first_moved + moves.before] = drop;
    }
    if (slot == 0) {
        p.steps += steps;
        p.rounds++;
        p.moved = moves.total;
        p.is_active = moves.total > 0;  // Else the steps are lost in rounding.
    }
}
