// The one description of a piece of work, which a target either runs or records.
#pragma once

#include <eagle/core/Error.h>
#include <eagle/core/detail/DependencyTracker.h>
#include <eagle/data/detail/Fault.h>

#include <functional>
#include <memory>
#include <vector>

struct CUstream_st;  // what a cudaStream_t points to

namespace eagle::detail {

struct Operation {
    const char* name = "";
    std::vector<Access> accesses;
    std::vector<std::shared_ptr<void>> keptAlive;
    std::shared_ptr<const void> sharedWithHost;  // host memory that the work uses while it runs
    std::shared_ptr<const FaultSlot> faults;     // set if the work has a table
    std::function<void(int threads)> onCpu;
    std::function<void(CUstream_st* stream)> onGpu;  // empty where nvcc did not compile the body

    /// Declares memory that the work reads or writes, and keeps it alive.
    void touch(const std::shared_ptr<void>& memory, std::size_t bytes, bool writes) {
        accesses.push_back({memory.get(), bytes, writes});
        keptAlive.push_back(memory);
    }
};

inline Error errorFor(const Fault& fault) {
    return {fault.operation,
            text("index ", fault.negative ? "-" : "", fault.magnitude, " is out of range for column ", fault.column,
                 ", a table of ", fault.length,
                 " values, so it read as zero. A lookup that only some samples need takes a mask: at(index, mask)")};
}

}  // namespace eagle::detail
