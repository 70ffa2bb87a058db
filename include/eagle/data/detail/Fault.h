// How running work reports what the host could not check up front, such as a table index that is out of range.
#pragma once

#include <eagle/core/Config.h>

namespace eagle::detail {

/// The record of a fault, in host memory. `operation` is null until a fault is raised.
struct Fault {
    enum class Kind : unsigned char {
        TableIndex,
        PackedTooShort,    // `magnitude` samples for an array of `length`
        PrefixTooLarge,    // at sample `magnitude`, for an integer of `length` bits
        SampleUnfinished,  // after the default limit of `length` steps
        LoopUnfinished,    // likewise
        RowIndex,
        TooManyRows,  // `magnitude` for a capacity of `length`
        StackFull,    // at a depth of `length`
        StackEmpty,
        PastDimensions,  // of a Sobol that has `length`
        OutsideGrid,
    };

    const char* operation;
    int column;
    bool negative;
    stl::uint64_t magnitude;
    stl::uint64_t length;
    Kind kind = Kind::TableIndex;
    const char* advice = nullptr;  // read only for a step limit, since a plugin of abi 1 does not write it
};

struct FaultSlot {
    int* taken;  // in the device's own memory, so that a million failing samples do not each cross the bus
    Fault* record;

    /// Keeps the first fault, and drops the rest.
    EAGLE_HD void raise(const Fault& fault) const {
#ifdef __CUDA_ARCH__
        if (atomicExch(taken, 1) != 0) return;
        *record = {nullptr, fault.column, fault.negative, fault.magnitude, fault.length, fault.kind, fault.advice};
        __threadfence_system();
        record->operation = fault.operation;
#else
        if (__atomic_exchange_n(taken, 1, __ATOMIC_RELAXED) == 0) *record = fault;
#endif
    }
};

/// Whom a column tells of a fault, and what the error calls that column.
struct FaultOrigin {
    FaultSlot faults;
    const char* operation;
    int column;

    template <class Integer> EAGLE_INLINE void raise(Fault::Kind kind, Integer value, stl::uint64_t length) const {
        const auto bits = static_cast<stl::uint64_t>(value);
        const bool negative = stl::is_signed_v<Integer> && static_cast<stl::int64_t>(bits) < 0;
        faults.raise({operation, column, negative, negative ? 0 - bits : bits, length, kind});
    }
};

/// Whom to tell that a step limit has been reached. It is empty for a limit that the user chose.
struct LimitAlarm {
    FaultSlot faults{};
    const char* operation = nullptr;
    const char* advice = nullptr;

    EAGLE_HD bool isSet() const { return faults.taken != nullptr; }

    EAGLE_HD void raise(Fault::Kind kind, stl::uint32_t maxSteps) const {
        if (isSet()) faults.raise({operation, 0, false, 0, maxSteps, kind, advice});
    }
};

}  // namespace eagle::detail
