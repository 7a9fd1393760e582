// From a tile of products or distances to kernel values, in the same pass that stores or sums them.

enum Shape { AS_IT_IS, DECAY, DECAY_FROM_PRODUCT, POWER, TANH };

struct Formula {
    long long shape, degree;
    double gamma, coef0;
};

// `squares` is |x|^2 + |z|^2, which only DECAY_FROM_PRODUCT reads.
__device__ __forceinline__ double kernel_value(const Formula& f, double raw, double squares) {
    switch (f.shape) {
        case DECAY:
            return exp(-f.gamma * raw);
        case DECAY_FROM_PRODUCT:
            // A new row whose square overflows is far from every source.
            return squares < INFINITE ? exp(-f.gamma * fmax(squares - 2 * raw, 0.0)) : 0.0;
        case POWER: {
            double value = 1, factor = f.gamma * raw + f.coef0;
            for (long long rest = f.degree; rest > 0; rest /= 2, factor *= factor) {
                if (rest % 2) value *= factor;
            }
            return value;
        }
        case TANH:
            return tanh(f.gamma * raw + f.coef0);
        default:
            return raw;
    }
}

__device__ __forceinline__ double square_at(const Formula& f, const double* squares, long long row) {
    return f.shape == DECAY_FROM_PRODUCT ? squares[row] : 0.0;
}

// In place. The source is blockIdx.y.
extern "C" __global__ void finish_tile(
    double* __restrict__ tile, long long source_count, long long target_count, long long shape, long long degree,
    double gamma, double coef0, const double* __restrict__ source_squares, const double* __restrict__ target_squares
) {
    const Formula f = {shape, degree, gamma, coef0};
    const long long target = thread_number();
    if (target >= target_count) return;
    const double own = square_at(f, target_squares, target);
    for (long long source = blockIdx.y; source < source_count; source += gridDim.y) {
        double* cell = tile + source * target_count + target;
        *cell = kernel_value(f, *cell, square_at(f, source_squares, source) + own);
    }
}

// Adds the sources' weighted values to each target's sum.
extern "C" __global__ void add_tile(
    const double* __restrict__ tile, long long source_count, long long target_count, long long shape, long long degree,
    double gamma, double coef0, const double* __restrict__ source_squares, const double* __restrict__ target_squares,
    const double* __restrict__ weights, double* __restrict__ sums
) {
    const Formula f = {shape, degree, gamma, coef0};
    const long long target = thread_number();
    if (target >= target_count) return;
    const double own = square_at(f, target_squares, target);
    double sum = 0;
    for (long long first = 0; first < source_count; first += 8) {
        // Eight loads go out before any is used, since one at a time would leave the memory idle.
        double raw[8];
#pragma unroll
        for (int k = 0; k < 8; k++) raw[k] = first + k < source_count ? tile[(first + k) * target_count + target] : 0.0;
#pragma unroll
        for (int k = 0; k < 8; k++) {
            if (first + k < source_count) {
                sum += weights[first + k] * kernel_value(f, raw[k], square_at(f, source_squares, first + k) + own);
            }
        }
    }
    sums[target] += sum;
}

// Writes the values on and above the diagonal of a symmetric matrix, and their mirror images. The tile's corner is at
// (first_source, first_target) in it. A block of 32 x 8 threads does 32 sources by 32 targets.
extern "C" __global__ void store_tile(
    const double* __restrict__ tile, long long source_count, long long target_count, long long shape, long long degree,
    double gamma, double coef0, const double* __restrict__ source_squares, const double* __restrict__ target_squares,
    long long first_source, long long first_target, double* __restrict__ matrix, long long stride
) {
    __shared__ double turned[32][33];
    const Formula f = {shape, degree, gamma, coef0};
    const long long source_corner = 32LL * blockIdx.y, target_corner = 32LL * blockIdx.x;
    for (int k = threadIdx.y; k < 32; k += 8) {
        const long long s = source_corner + k, t = target_corner + threadIdx.x;
        if (s < source_count && t < target_count && first_target + t >= first_source + s) {
            const double squares = square_at(f, source_squares, s) + square_at(f, target_squares, t);
            const double value = kernel_value(f, tile[s * target_count + t], squares);
            matrix[(first_source + s) * stride + first_target + t] = value;
            turned[k][threadIdx.x] = value;
        }
    }
    __syncthreads();
    for (int k = threadIdx.y; k < 32; k += 8) {
        const long long s = source_corner + threadIdx.x, t = target_corner + k;
        if (s < source_count && t < target_count && first_target + t > first_source + s) {
            matrix[(first_target + t) * stride + first_source + s] = turned[threadIdx.x][k];
        }
    }
}

// The weighted sum of some rows of finished values, at the column where `values` points.
__device__ double sum_of_rows(
    const double* __restrict__ values, long long stride, const long long* __restrict__ rows,
    const double* __restrict__ weights, long long count
) {
    double sum = 0;
#pragma unroll 8
    for (long long k = 0; k < count; k++) sum += weights[k] * values[rows[k] * stride];
    return sum;
}

// For a model of many functions, whose weights come as CSC. `sums` has a row for each function.
extern "C" __global__ void add_outputs(
    const double* __restrict__ tile, long long target_count, const long long* __restrict__ starts,
    const long long* __restrict__ rows, const double* __restrict__ weights, long long outputs, double* __restrict__ sums
) {
    const long long target = thread_number();
    if (target >= target_count) return;
    for (long long output = blockIdx.y; output < outputs; output += gridDim.y) {
        const long long first = starts[output], count = starts[output + 1] - first;
        if (count) {
            sums[output * target_count + target] +=
                sum_of_rows(tile + target, target_count, rows + first, weights + first, count);
        }
    }
}
