// The one file of the command that nvcc compiles.
#include "Kernels.h"

#include <eagle/ensemble/detail/TreeMerger.h>
#include <eagle/run/Copy.h>

#include <cmath>

namespace eagle::command {
namespace {

using namespace detail::tree;

/// Variance, Min and Max in one pass, which leaves out what is not finite, and the rows that missed the goal.
template <class T> struct Summarising {
    using Spread = Spreading<T, double>;
    using Value = T;
    static constexpr bool anyOrder = false;

    struct State {
        typename Spread::State spread;
        T least, most;
    };
    using Result = State;

    State neutral{{}, worst<T, true>(), worst<T, false>()};
    const Status* statuses = nullptr;
    Goal goal{};

    EAGLE_INLINE State lift(T value, std::size_t sample) const {
        const auto spread = Spread{}.lift(value, sample);
        const bool isFinite = std::is_integral_v<T> || spread.squares == 0;
        return isFinite && goal.isMetBy(statuses[sample]) ? State{{1, spread.mean, 0}, value, value} : neutral;
    }

    EAGLE_INLINE State combine(const State& a, const State& b) const {
        return {Spread{}.combine(a.spread, b.spread), b.least < a.least ? b.least : a.least,
                b.most > a.most ? b.most : a.most};
    }

    EAGLE_INLINE State finish(const State& all, std::size_t) const { return all; }
};

/// On a CPU the three vectorise apart, and give the same bits if nothing is left out.
template <class T> auto totalOfAdjacent(const Leaves<Summarising<T>>& leaves, std::size_t first, std::size_t count) {
    const auto by = [&]<class Reducer>(const Reducer& reducer) {
        return detail::tree::totalOfAdjacent(Leaves<Reducer>{reducer, leaves.column, {}}, first, count);
    };
    unsigned misses = 0;
    for (std::size_t k = first; k < first + count; ++k)
        misses += leaves.reducer.goal.isMetBy(leaves.reducer.statuses[k]) ? 0 : 1;
    if (misses == 0) {
        const auto spread = by(Spreading<T, double>{});
        if (std::isfinite(spread.squares))
            return typename Summarising<T>::State{spread, by(reducerFor<T>(Min{})), by(reducerFor<T>(Max{}))};
    }
    return totalOf(leaves.reducer, leaves, first, count);
}

template <class T> class StatisticsOf final : public Statistics {
public:
    detail::Buffer reduce(const detail::Buffer& column, const detail::Buffer& statuses, Goal goal) const override {
        const Summarising<T> reducer{.statuses = static_cast<const Status*>(statuses.memory.get()), .goal = goal};
        return Merger({reducer}).reduce(detail::Handles::wrap<Array<T>>(column));
    }

    void add(detail::SampleRange samples, const detail::Block& block) override { merger_.add(samples, block); }

    Figures finish() override {
        const auto [spread, least, most] = merger_.finish();
        Figures figures{static_cast<std::uint64_t>(spread.count), spread.mean, std::sqrt(spread.squares / spread.count),
                        0, 0};
        std::memcpy(&figures.least, &least, sizeof least);
        std::memcpy(&figures.most, &most, sizeof most);
        return figures;
    }

private:
    using Merger = TreeMerger<Reducing<Summarising<T>>, T>;

    Merger merger_;
};

/// Calls `add(status, count)` for each run of equal statuses among every `stride`-th, since most are equal.
template <class Add>
EAGLE_INLINE void countRuns(const std::uint8_t* statuses, std::size_t begin, std::size_t end, std::size_t stride,
                            Add add) {
    std::uint8_t status = 0;
    unsigned run = 0;
    for (std::size_t k = begin; k < end; k += stride, ++run) {
        if (statuses[k] == status) continue;
        add(status, run);
        status = statuses[k];
        run = 0;
    }
    add(status, run);
}

#if EAGLE_GPU_CODE
constexpr unsigned codes = std::tuple_size_v<StatusCounts>;

/// A block has a thread for each status.
__global__ void countKernel(const std::uint8_t* statuses, std::size_t length, unsigned long long* counts) {
    __shared__ unsigned inBlock[codes];
    inBlock[threadIdx.x] = 0;
    __syncthreads();
    countRuns(statuses, blockIdx.x * codes + threadIdx.x, length, std::size_t{gridDim.x} * codes,
              [](std::uint8_t status, unsigned run) { atomicAdd(&inBlock[status], run); });
    __syncthreads();
    if (inBlock[threadIdx.x] > 0) atomicAdd(&counts[threadIdx.x], inBlock[threadIdx.x]);
}
#endif

}  // namespace

std::unique_ptr<Statistics> Statistics::of(NumberType type) {
    // A bool is a byte that is 0 or 1, which saves compiling its own kernel.
    return detail::withType(type, []<class T>(T) -> std::unique_ptr<Statistics> {
        return std::make_unique<StatisticsOf<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>>>();
    });
}

void fillWith(const detail::Buffer& column, Bits value) {
    const auto fillAs = [&]<class Word>(Word word) {
        if (column.bytes == column.length * sizeof word)
            fill(column.device, detail::Handles::wrap<Array<Word>>(column), word);
    };
    fillAs(static_cast<std::uint8_t>(value));
    fillAs(static_cast<std::uint16_t>(value));
    fillAs(static_cast<std::uint32_t>(value));
    fillAs(value);
}

detail::Buffer countStatuses(const detail::Buffer& statuses) {
    detail::Binder binder("counting statuses", statuses.device);
    detail::Buffer result =
        detail::Buffer::allocate(binder.operation.name, binder.device(), 1, sizeof(StatusCounts), true);
    const auto* const from = static_cast<const std::uint8_t*>(statuses.memory.get());
    auto* const counts = static_cast<unsigned long long*>(result.memory.get());
    const std::size_t length = statuses.length;
    binder.operation.onCpu = [=](cpu::detail::Team&, const detail::Samples&) {
        countRuns(from, 0, length, 1, [=](std::uint8_t status, unsigned run) { counts[status] += run; });
    };
#if EAGLE_GPU_CODE
    binder.operation.onGpu = [=, name = binder.operation.name](const detail::GpuCall& call) {
        constexpr std::size_t eachThread = 64;
        countKernel<<<length / (codes * eachThread) + 1, codes, 0, call.stream>>>(from, length, counts);
        cuda::detail::check(cudaGetLastError(), name);
    };
#endif
    binder.submit();
    return result;
}

}  // namespace eagle::command
