// What the threads of one block work out together. Blocks are whole warps, and every thread must make each call.
// No file here includes a header, as NVRTC has none. Nothing adds floats atomically, so results repeat exactly.

#define WHOLE_WARP 0xffffffffu
#define INFINITE __longlong_as_double(0x7ff0000000000000LL)

struct Best {
    double value;
    int index;
};

__device__ Best better(Best a, Best b) {
    return b.value > a.value || (b.value == a.value && b.index < a.index) ? b : a;
}

__device__ Best warp_best(Best best) {
    for (int reach = 16; reach > 0; reach /= 2) {
        Best other;
        other.value = __shfl_xor_sync(WHOLE_WARP, best.value, reach);
        other.index = __shfl_xor_sync(WHOLE_WARP, best.index, reach);
        best = better(best, other);
    }
    return best;
}

// The largest value, with the lowest index on a tie.
__device__ Best block_best(Best best) {
    __shared__ Best of_warp[32];
    const int lane = threadIdx.x % 32, warps = blockDim.x / 32;
    best = warp_best(best);
    if (lane == 0) of_warp[threadIdx.x / 32] = best;
    __syncthreads();
    best = warp_best(of_warp[lane < warps ? lane : 0]);
    __syncthreads();
    return best;
}

__device__ unsigned warp_max(unsigned key) {
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(WHOLE_WARP, key);
#else
    for (int reach = 16; reach > 0; reach /= 2) key = max(key, __shfl_xor_sync(WHOLE_WARP, key, reach));
    return key;
#endif
}

struct Tally {
    int before, total;
};

// The counts of all earlier threads, and of the whole block.
__device__ Tally block_tally(int count) {
    __shared__ int of_warp[32];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, warps = blockDim.x / 32;
    int running = count;
    for (int reach = 1; reach < 32; reach *= 2) {
        const int earlier = __shfl_up_sync(WHOLE_WARP, running, reach);
        if (lane >= reach) running += earlier;
    }
    if (lane == 31) of_warp[warp] = running;
    __syncthreads();
    Tally tally = {running - count, 0};
    for (int other = 0; other < warps; other++) {
        tally.before += other < warp ? of_warp[other] : 0;
        tally.total += of_warp[other];
    }
    __syncthreads();
    return tally;
}

__device__ long long thread_number() { return (long long)blockIdx.x * blockDim.x + threadIdx.x; }
