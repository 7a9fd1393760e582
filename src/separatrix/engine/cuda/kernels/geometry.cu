// Products and distances that cuBLAS cannot give. A tile has a row for each source and a column for each target.

enum Geometry { PRODUCT, SQUARED_DISTANCE, L1_DISTANCE };

// Each row's sum, and its sum of squares, with every cell measured from `origin`.
extern "C" __global__ void row_moments(
    const double* __restrict__ rows, long long count, long long width, double origin, double* __restrict__ sums,
    double* __restrict__ squares
) {
    const long long row = thread_number();
    if (row >= count) return;
    double sum = 0, square = 0;
    for (long long column = 0; column < width; column++) {
        const double cell = rows[row * width + column] - origin;
        sum += cell;
        square += cell * cell;
    }
    sums[row] = sum;
    squares[row] = square;
}

// Writes CSR rows into `dense`, which holds zeros.
extern "C" __global__ void spread_rows(
    const long long* __restrict__ starts, const long long* __restrict__ stops, const int* __restrict__ columns,
    const double* __restrict__ cells, long long count, long long width, double* __restrict__ dense
) {
    const long long row = thread_number();
    if (row >= count) return;
    for (long long at = starts[row]; at < stops[row]; at++) dense[row * width + columns[at]] = cells[at];
}

__device__ double with_difference(double sum, double difference, bool is_squared) {
    return is_squared ? sum + difference * difference : sum + fabs(difference);
}

// Rows are padded by one, which spreads the threads that store a column over all the banks of shared memory.
typedef double Panel[16][65];

__device__ void load_panel(
    Panel panel, const double* rows, long long first, long long count, long long width, long long start
) {
    const long long column = start + threadIdx.x;
    for (int r = threadIdx.y; r < 64; r += 16) {
        panel[threadIdx.x][r] = first + r < count && column < width ? rows[(first + r) * width + column] : 0.0;
    }
}

template <bool IS_SQUARED>
__device__ void add_panel(double (&sums)[4][4], Panel sources, Panel targets, int columns) {
    for (int column = 0; column < columns; column++) {
#pragma unroll
        for (int s = 0; s < 4; s++) {
#pragma unroll
            for (int t = 0; t < 4; t++) {
                const double difference = sources[column][threadIdx.y + 16 * s] - targets[column][threadIdx.x + 16 * t];
                sums[s][t] = with_difference(sums[s][t], difference, IS_SQUARED);
            }
        }
    }
}

// Distances from differences, which nothing can cancel. A block of 16 x 16 threads does 64 sources by 64 targets.
extern "C" __global__ void dense_distances(
    const double* __restrict__ sources, long long source_count, const double* __restrict__ targets,
    long long target_count, long long width, long long geometry, double* __restrict__ tile
) {
    __shared__ Panel source_panel, target_panel;
    const long long first_source = 64LL * blockIdx.y, first_target = 64LL * blockIdx.x;
    double sums[4][4] = {};
    for (long long start = 0; start < width; start += 16) {
        load_panel(source_panel, sources, first_source, source_count, width, start);
        load_panel(target_panel, targets, first_target, target_count, width, start);
        __syncthreads();
        const int columns = width - start < 16 ? (int)(width - start) : 16;
        if (geometry == SQUARED_DISTANCE) {
            add_panel<true>(sums, source_panel, target_panel, columns);
        } else {
            add_panel<false>(sums, source_panel, target_panel, columns);
        }
        __syncthreads();
    }
#pragma unroll
    for (int s = 0; s < 4; s++) {
#pragma unroll
        for (int t = 0; t < 4; t++) {
            const long long source = first_source + threadIdx.y + 16 * s, target = first_target + threadIdx.x + 16 * t;
            if (source < source_count && target < target_count) tile[source * target_count + target] = sums[s][t];
        }
    }
}

// Between CSR rows with sorted columns. A block's threads share one source, blockIdx.y, which so stays in the cache.
extern "C" __global__ void sparse_geometry(
    const long long* __restrict__ source_starts, const long long* __restrict__ source_stops,
    const int* __restrict__ source_columns, const double* __restrict__ source_cells,
    const long long* __restrict__ target_starts, const long long* __restrict__ target_stops,
    const int* __restrict__ target_columns, const double* __restrict__ target_cells, long long target_count,
    long long geometry, double* __restrict__ tile
) {
    const long long target = thread_number();
    if (target >= target_count) return;
    const long long s_stop = source_stops[blockIdx.y], t_stop = target_stops[target];
    long long s = source_starts[blockIdx.y], t = target_starts[target];
    double sum = 0;
    if (geometry == PRODUCT) {
        for (; t < t_stop && s < s_stop; t++) {
            const int column = target_columns[t];
            for (long long above = s_stop; s < above;) {
                const long long middle = (s + above) / 2;
                if (source_columns[middle] < column) {
                    s = middle + 1;
                } else {
                    above = middle;
                }
            }
            if (s < s_stop && source_columns[s] == column) sum += source_cells[s] * target_cells[t];
        }
    } else {
        while (s < s_stop || t < t_stop) {
            const bool from_source = s < s_stop && (t == t_stop || source_columns[s] <= target_columns[t]);
            const bool from_target = t < t_stop && (s == s_stop || target_columns[t] <= source_columns[s]);
            const double difference = (from_source ? source_cells[s] : 0.0) - (from_target ? target_cells[t] : 0.0);
            sum = with_difference(sum, difference, geometry == SQUARED_DISTANCE);
            s += from_source;
            t += from_target;
        }
    }
    tile[blockIdx.y * target_count + target] = sum;
}

// For a precomputed kernel, whose matrix has a row for each target. The source is blockIdx.y.
extern "C" __global__ void look_up(
    const double* __restrict__ matrix, long long width, const long long* __restrict__ sources,
    const long long* __restrict__ targets, long long target_count, double* __restrict__ tile
) {
    const long long target = thread_number();
    if (target >= target_count) return;
    tile[blockIdx.y * target_count + target] = matrix[targets[target] * width + sources[blockIdx.y]];
}
