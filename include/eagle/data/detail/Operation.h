// The one description of a piece of work, which a target either runs or records.
#pragma once

#include <eagle/core/Error.h>
#include <eagle/core/detail/DependencyTracker.h>
#include <eagle/cpu/detail/Team.h>
#include <eagle/data/detail/FaultError.h>
#include <eagle/data/detail/Samples.h>

#include <functional>
#include <memory>
#include <optional>
#include <vector>

struct CUstream_st;  // what a cudaStream_t points to

namespace eagle::detail {

/// Where and how an operation is to queue its work.
struct GpuCall {
    CUstream_st* stream;
    Samples samples;
    bool afterKernel = false;  // in a graph, with one kernel and nothing else to wait for
};

struct Seed {
    std::uint64_t value;
    std::uint64_t stream;

    bool operator==(const Seed&) const = default;
};

/// What a Random was last given.
struct RandomPlace {
    Seed seed;
    std::uint64_t firstSample;
};

/// Its functions may be called many times, and allocate nothing. On a GPU they queue kernels, fills and copies alone.
struct Operation {
    const char* name = "";
    Samples samples;
    bool coversRows = false;  // of records, which a logical size does not limit
    std::vector<Access> accesses;
    bool barrier = false;                     // it may touch more than its accesses
    std::optional<std::uint64_t> firstIndex;  // set if the work goes by its samples' indices in the ensemble
    std::vector<std::shared_ptr<const RandomPlace>> randoms;  // reseed changes these
    std::vector<std::shared_ptr<bool>> unrunScanners;  // the flags of the Scanners that it uses before they have run
    std::shared_ptr<bool> runsScanner;  // the flag of the Scanner that it runs, if that has not run before
    std::vector<std::shared_ptr<void>> keptAlive;
    std::vector<std::shared_ptr<const void>> sharedWithHost;  // host memory in use until the next wait; no Device
    std::shared_ptr<const FaultSlot> faults;                  // set if the work may raise one

    /// A string literal that ends the error for a run's default step limit. Set it before the run is submitted, as in
    /// `binder.operation.stepLimitAdvice = "If the system is stiff, use Rosenbrock43"`.
    const char* stepLimitAdvice = nullptr;

    // Recorded work in which each sample stands alone sets onRange, for some of the covered samples, so that a pipeline
    // can take several nodes over one range in turn. Other work sets onCpu.
    std::function<void(const Samples&, cpu::detail::Range)> onRange;
    std::size_t lanes = 1;  // onRange does best with a multiple of this
    std::function<void(cpu::detail::Team&, const Samples&)> onCpu;
    std::size_t threadScratch = 0;  // bytes that onCpu needs of each member of the team

    std::function<void(const GpuCall&)> onGpu;  // empty where nvcc did not compile the call

    /// The host calls each whenever it starts the work, which is then to run `times` over up to `length` samples.
    using Note = std::function<void(std::size_t length, std::uint64_t times)>;
    std::vector<Note> onStart;

    void noteStart(std::size_t length, std::uint64_t times = 1) const {
        for (const auto& note : onStart) note(length, times);
    }

    /// Declares memory that the work reads or writes, and keeps it alive.
    [[gnu::noinline]] void touch(const std::shared_ptr<void>& memory, std::size_t bytes, bool writes,
                                 std::size_t stride = 0) {
        accesses.push_back({memory.get(), bytes, writes, stride});
        keptAlive.push_back(memory);
    }
};

}  // namespace eagle::detail
