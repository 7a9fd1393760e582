// Enough of CUDA to run the engine's kernels on one CPU thread. Each of a block's threads is a fiber.
//
// The schedule is as unkind as CUDA allows: blocks, warps and lanes go in changing orders, and a warp runs all the way
// to the next barrier before another starts. So a missing barrier gives wrong answers. A barrier or shuffle that some
// threads do not reach is reported.

#include <ucontext.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

#define __CUDA_ARCH__ STAND_IN_ARCH
#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __shared__ static

using std::max;
using std::min;

struct Dim {
    unsigned x, y;
};
static Dim threadIdx, blockIdx, blockDim, gridDim;

namespace stand_in {

enum Wait { ENDED, FOR_WARP, FOR_BLOCK };
enum Fault { NONE, WARP_DIVERGED, BLOCK_DIVERGED };
const size_t STACK_BYTES = (64 << 10) + 320;  // Uneven, so that the stacks' tops fall in different cache sets.

struct Fiber {
    void* resume[5];
    Wait wait;
    int line;
    unsigned long long given;
};

static Fiber fibers[1024];
static void* scheduler[5];
static int current, made;
static void (*body)(void**);
static void** arguments;
static unsigned long long shared_by_lanes[32], largest_of_lanes;
static bool any_of_block;
static std::minstd_rand chance;

// Unlike swapcontext, the built-in jumps make no system call. The optimiser must not see through them.
__attribute__((noipa)) static void jump(void** to) { __builtin_longjmp(to, 1); }

__attribute__((noipa)) static void swap(void** from, void** to) {
    if (!__builtin_setjmp(from)) jump(to);
}

static void wait(Wait what, int line, unsigned long long given) {
    Fiber& fiber = fibers[current];
    fiber.wait = what;
    fiber.line = line;
    fiber.given = given;
    swap(fiber.resume, scheduler);
}

static void live() {
    for (;;) {
        wait(ENDED, 0, 0);
        body(arguments);
    }
}

__attribute__((noipa)) static void make_fiber() {
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp = new char[STACK_BYTES];
    context.uc_stack.ss_size = STACK_BYTES;
    makecontext(&context, live, 0);
    current = made++;
    if (!__builtin_setjmp(scheduler)) setcontext(&context);
}

static bool alike(const Fiber& a, const Fiber& b) { return a.wait == b.wait && a.line == b.line; }

// Up to the next barrier, or the end.
static Fault run_warp(int warp) {
    Fiber* lanes = fibers + 32 * warp;
    Dim place[32];
    for (unsigned lane = 0; lane < 32; lane++) place[lane] = {(32 * warp + lane) % blockDim.x, (32 * warp + lane) / blockDim.x};
    for (;;) {
        const int scramble = chance() % 32;
        for (int turn = 0; turn < 32; turn++) {
            current = 32 * warp + (turn ^ scramble);
            threadIdx = place[turn ^ scramble];
            swap(scheduler, fibers[current].resume);
        }
        largest_of_lanes = 0;
        for (int lane = 0; lane < 32; lane++) {
            if (!alike(lanes[lane], lanes[0])) return WARP_DIVERGED;
            largest_of_lanes = max(largest_of_lanes, shared_by_lanes[lane] = lanes[lane].given);
        }
        if (lanes[0].wait != FOR_WARP) return NONE;
    }
}

static Fault run_block(std::vector<int>& warps) {
    do {
        std::shuffle(warps.begin(), warps.end(), chance);
        for (int warp : warps) {
            if (Fault fault = run_warp(warp)) return fault;
        }
        any_of_block = false;
        for (size_t thread = 0; thread < 32 * warps.size(); thread++) {
            if (!alike(fibers[thread], fibers[0])) return BLOCK_DIVERGED;
            any_of_block |= fibers[thread].given != 0;
        }
    } while (fibers[0].wait != ENDED);
    return NONE;
}

static Fault launch(const unsigned* shape, void (*kernel)(void**), void** given) {
    gridDim = {shape[0], shape[1]};
    blockDim = {shape[2], shape[3]};
    body = kernel;
    arguments = given;
    while (made < (int)(blockDim.x * blockDim.y)) make_fiber();
    std::vector<int> warps(blockDim.x * blockDim.y / 32), blocks(gridDim.x * gridDim.y);
    std::iota(warps.begin(), warps.end(), 0);
    std::iota(blocks.begin(), blocks.end(), 0);
    std::shuffle(blocks.begin(), blocks.end(), chance);
    for (unsigned block : blocks) {
        blockIdx = {block % gridDim.x, block / gridDim.x};
        if (Fault fault = run_block(warps)) {
            made = 0;  // The fibers are stuck inside the kernel.
            return fault;
        }
    }
    return NONE;
}

template <typename To, typename From>
To same_bits(From from) {
    To to = 0;
    std::memcpy(&to, &from, min(sizeof to, sizeof from));
    return to;
}

template <typename T>
T from_lane(T value, int lane, int line) {
    wait(FOR_WARP, line, same_bits<unsigned long long>(value));
    return same_bits<T>(shared_by_lanes[lane < 0 ? current % 32 : lane]);
}

}  // namespace stand_in

#define __syncthreads() stand_in::wait(stand_in::FOR_BLOCK, __LINE__, 0)
#define __syncthreads_or(holds) (stand_in::wait(stand_in::FOR_BLOCK, __LINE__, (holds) != 0), stand_in::any_of_block)
#define __shfl_xor_sync(mask, value, bits) stand_in::from_lane(value, (stand_in::current % 32) ^ (bits), __LINE__)
#define __shfl_up_sync(mask, value, reach) stand_in::from_lane(value, stand_in::current % 32 - (reach), __LINE__)
#define __reduce_max_sync(mask, value) \
    (stand_in::wait(stand_in::FOR_WARP, __LINE__, value), (unsigned)stand_in::largest_of_lanes)
#define __longlong_as_double stand_in::same_bits<double>
#define __float_as_uint stand_in::same_bits<unsigned>
#define __fdividef(a, b) ((a) / (b))

static void atomicAdd(int* total, int more) { *total += more; }
