// Chooses the variables that the next round will move. One block serves a problem, with a thread for each slot.

const int BINS = 128;
const int STALE_ROUNDS = 24;       // After so many with no progress, the host decides what to do.
const int WORST_SLOTS = 4;         // The first ones, for each group's worst pair.
const double WORST_SHARE = 0.2;    // Of the violators, from which the rest are sampled.
const double CARRIED_SHARE = 0.35; // Of the slots: free variables from the last round, against zigzagging.

// A group's variables, the largest -G that can be followed up, and the smallest that can be followed down.
struct Group {
    int start, stop;
    int riser, faller;
    double top, bottom;
};

// Whether any negative gradient is not finite.
__device__ bool find_ends(Group& group, const double* neg_gradients, const unsigned char* states) {
    Best top = {-INFINITE, -1}, sunk = {-INFINITE, -1};
    bool overflow = false;
#pragma unroll 4
    for (int k = group.start + threadIdx.x; k < group.stop; k += blockDim.x) {
        const double neg_gradient = neg_gradients[k];
        const unsigned char state = states[k];
        overflow |= !(fabs(neg_gradient) < INFINITE);
        if ((state & CAN_RISE) && neg_gradient > top.value) top = Best{neg_gradient, k};
        if ((state & CAN_FALL) && -neg_gradient > sunk.value) sunk = Best{-neg_gradient, k};
    }
    top = block_best(top);
    sunk = block_best(sunk);
    group.top = top.value;
    group.riser = top.index;
    group.bottom = -sunk.value;
    group.faller = sunk.index;
    return __syncthreads_or(overflow);
}

// A violator's bin, by its distance from the worst of its side: from 0 for risers, and from BINS for fallers. Else -1.
__device__ __forceinline__ int bin_of(
    const Group& group, double bins_per_gradient, double neg_gradient, unsigned char state
) {
    const double below_top = group.top - neg_gradient, above_bottom = neg_gradient - group.bottom;
    const bool rises = (state & CAN_RISE) && above_bottom > 0, falls = (state & CAN_FALL) && below_top > 0;
    if ((state & CHOSEN) || !(rises || falls)) return -1;
    const bool as_riser = rises && (!falls || below_top < above_bottom);
    return (as_riser ? 0 : BINS) + (int)fmin((as_riser ? below_top : above_bottom) * bins_per_gradient, BINS - 1.0);
}

// Takes `wanted` of `found` candidates at even intervals, and gives each its own slot. Every thread walks its own run
// of the candidates, so one tally of the runs' lengths is all that they need to share.
struct Sampler {
    long long credit, wanted, found;
    long long* slot;

    __device__ Sampler(int candidates, int wanted_, long long seed, long long* slots) {
        const Tally tally = block_tally(candidates);
        wanted = wanted_;
        found = max(tally.total, 1);
        credit = tally.before * wanted + seed % found;
        slot = slots + credit / found;
        credit %= found;
    }

    __device__ void offer(int k) {
        credit += wanted;
        if (credit >= found) {
            credit -= found;
            *slot++ = k;
        }
    }
};

// Fills up to `quota` slots from the worst share of the group's violators. The very worst tend to be near-duplicates,
// of which only one would move.
__device__ void sample_violators(
    const Group& group, const double* neg_gradients, const unsigned char* states, int quota, long long seed,
    long long* slots
) {
    __shared__ int tally[2 * BINS], count[2], wanted[2], bins[2];
    const double bins_per_gradient = BINS / (group.top - group.bottom);
    for (int bin = threadIdx.x; bin < 2 * BINS; bin += blockDim.x) tally[bin] = 0;
    __syncthreads();
#pragma unroll 4
    for (int k = group.start + threadIdx.x; k < group.stop; k += blockDim.x) {
        const int bin = bin_of(group, bins_per_gradient, neg_gradients[k], states[k]);
        if (bin >= 0) atomicAdd(&tally[bin], 1);
    }
    __syncthreads();
    const int side = threadIdx.x;
    if (side < 2) {
        int sum = 0;
        for (int bin = 0; bin < BINS; bin++) sum += tally[side * BINS + bin];
        count[side] = sum;
    }
    __syncthreads();
    if (side < 2) {
        // One side takes up what the other cannot fill.
        const int up = min(count[0], max(quota / 2, quota - count[1]));
        wanted[side] = side == 0 ? up : min(count[1], quota - up);
        const int enough = max(wanted[side], (int)(count[side] * WORST_SHARE));
        int bin = side * BINS;
        for (int found = 0; found < enough; bin++) found += tally[bin];
        bins[side] = bin;
    }
    __syncthreads();
    const int riser_bins = bins[0], faller_bins = bins[1], up = wanted[0], down = wanted[1];
    int risers = 0, fallers = 0;
#pragma unroll 4
    for (int k = group.start + threadIdx.x; k < group.stop; k += blockDim.x) {
        const int bin = bin_of(group, bins_per_gradient, neg_gradients[k], states[k]);
        risers += bin >= 0 && bin < riser_bins;
        fallers += bin >= BINS && bin < faller_bins;
    }
    Sampler rising(risers, up, seed, slots), falling(fallers, down, seed, slots + up);
#pragma unroll 4
    for (int k = group.start + threadIdx.x; k < group.stop; k += blockDim.x) {
        const int bin = bin_of(group, bins_per_gradient, neg_gradients[k], states[k]);
        if (bin >= 0 && bin < riser_bins) rising.offer(k);
        if (bin >= BINS && bin < faller_bins) falling.offer(k);
    }
}

// Measures the violation, and either retires the problem or replaces its working set. Slots run from the newest
// variables to the oldest. Those that it marks as CHOSEN are cleared by pair_steps.
extern "C" __global__ void __launch_bounds__(1024) choose(
    Problem* problems, const double* all_neg_gradients, unsigned char* all_states, long long* working_sets
) {
    Problem& p = problems[blockIdx.x];
    if (!p.is_active) return;
    const int size = blockDim.x, slot = threadIdx.x, count = (int)p.count, split = (int)p.split;
    const bool is_stale = p.stale_rounds >= STALE_ROUNDS;  // Read before any barrier, as it is written after them.
    const double* neg_gradients = all_neg_gradients + p.first;
    unsigned char* states = all_states + p.first;
    long long* chosen = working_sets + (long long)blockIdx.x * size;

    Group first = {0, split, -1, -1, -INFINITE, INFINITE}, second = {split, count, -1, -1, -INFINITE, INFINITE};
    bool overflow = find_ends(first, neg_gradients, states);
    if (split < count) overflow |= find_ends(second, neg_gradients, states);
    const bool first_violates = first.top > first.bottom, second_violates = second.top > second.bottom;
    const double violation = fmax(fmax(first.top - first.bottom, second.top - second.bottom), 0.0);
    const bool goes_on = !overflow && violation > p.goal && p.steps < p.step_limit && !is_stale;
    if (slot == 0) {
        // Early on, the violation may well rise for many rounds, but those move much of the working set.
        p.stale_rounds = violation < p.least || p.moved > size / 16 ? 0 : p.stale_rounds + 1;
        p.least = violation < p.least ? 0.99 * violation : p.least;
        p.violation = violation;
        p.top[0] = first.top;
        p.top[1] = second.top;
        p.is_active = goes_on;
        p.moved = 0;
    }
    if (!goes_on) return;
    if (count <= size) {
        chosen[slot] = slot < count ? slot : -1;
        return;
    }

    const long long earlier = chosen[slot];
    int worst = -1;
    if (slot < 2 && first_violates) worst = slot == 0 ? first.riser : first.faller;
    if (slot >= 2 && slot < WORST_SLOTS && second_violates) worst = slot == 2 ? second.riser : second.faller;
    chosen[slot] = worst;
    if (worst >= 0) states[worst] |= CHOSEN;
    __syncthreads();

    const bool is_free = earlier >= 0 && states[earlier] == FREE;
    const Tally free_ones = block_tally(is_free);
    const int carried = min(free_ones.total, (int)(size * CARRIED_SHARE));
    if (is_free && free_ones.before < carried) {
        chosen[size - carried + free_ones.before] = earlier;
        states[earlier] |= CHOSEN;
    }
    __syncthreads();

    const int quota = (size - carried - WORST_SLOTS) / (first_violates + second_violates);
    const long long seed = p.rounds * 7919;
    long long* slots = chosen + WORST_SLOTS;
    if (first_violates) sample_violators(first, neg_gradients, states, quota, seed, slots);
    if (first_violates) slots += quota;
    if (second_violates) sample_violators(second, neg_gradients, states, quota, seed, slots);
}
