// How running work reports what the host could not check up front, such as a table index that is out of range.
#pragma once

#include <eagle/core/Config.h>

namespace eagle::detail {

/// In host memory. `operation` is null until a fault is raised.
struct Fault {
    enum class Kind : unsigned char {
        TableIndex,
        PackedTooShort,  // `magnitude` samples for an array of `length`
        PrefixTooLarge,  // at sample `magnitude`, for an integer of `length` bits
    };

    const char* operation;
    int column;
    bool negative;
    stl::uint64_t magnitude;
    stl::uint64_t length;
    Kind kind = Kind::TableIndex;
};

struct FaultSlot {
    int* taken;  // in the device's own memory, so that a million failing samples do not each cross the bus
    Fault* record;

    /// Keeps the first fault, and drops the rest.
    EAGLE_HD void raise(const Fault& fault) const {
#ifdef __CUDA_ARCH__
        if (atomicExch(taken, 1) != 0) return;
        *record = {nullptr, fault.column, fault.negative, fault.magnitude, fault.length, fault.kind};
        __threadfence_system();
        record->operation = fault.operation;
#else
        if (__atomic_exchange_n(taken, 1, __ATOMIC_RELAXED) == 0) *record = fault;
#endif
    }
};

}  // namespace eagle::detail
