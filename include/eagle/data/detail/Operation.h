// The one description of a piece of work, which a target either runs or records.
#pragma once

#include <eagle/core/Error.h>
#include <eagle/data/detail/Fault.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

struct CUstream_st;  // what a cudaStream_t points to

namespace eagle::detail {

/// Memory that an operation touches, and keeps alive.
struct Access {
    std::shared_ptr<void> memory;
    std::size_t bytes;
    bool writes;

    bool conflictsWith(const Access& other) const {
        const auto begin = reinterpret_cast<std::uintptr_t>(memory.get());
        const auto otherBegin = reinterpret_cast<std::uintptr_t>(other.memory.get());
        return (writes || other.writes) &&
               std::max(begin, otherBegin) < std::min(begin + bytes, otherBegin + other.bytes);
    }
};

struct Operation {
    const char* name = "";
    std::vector<Access> accesses;
    std::shared_ptr<const void> sharedWithHost;  // host memory that the work uses while it runs
    std::shared_ptr<const FaultSlot> faults;     // set if the work has a table
    std::function<void(int threads)> onCpu;
    std::function<void(CUstream_st* stream)> onGpu;  // empty where nvcc did not compile the body
};

inline Error errorFor(const Fault& fault) {
    return {fault.operation,
            text("index ", fault.negative ? "-" : "", fault.magnitude, " is out of range for column ", fault.column,
                 ", a table of ", fault.length,
                 " values, so it read as zero. A lookup that only some samples need takes a mask: at(index, mask)")};
}

}  // namespace eagle::detail
