// The exception that a fault becomes.
#pragma once

#include <eagle/core/Error.h>
#include <eagle/data/detail/Fault.h>

#include <memory>

namespace eagle::detail {

inline std::string tooManyRows(std::string_view owner, std::uint64_t needed, std::uint64_t capacity) {
    return text(owner, " needed room for ", needed, " rows, but had room for ", capacity, ", so none was kept");
}

class FaultError : public Error {
public:
    [[gnu::cold]] explicit FaultError(const Fault& fault)
        : Error(isCheck(fault) ? "a sample failed a check" : fault.operation, causeOf(fault)), kind_(fault.kind) {}

    bool isStepLimit() const { return kind_ == Fault::Kind::SampleUnfinished || kind_ == Fault::Kind::LoopUnfinished; }

    /// The Outcome of the run, which the call could not return; or else null.
    std::shared_ptr<const void> outcome;

private:
    /// A plugin's check is an empty table with no number, whose name is its message.
    static bool isCheck(const Fault& fault) {
        return fault.kind == Fault::Kind::TableIndex && fault.column == 0 && fault.length == 0;
    }

    static std::string causeOf(const Fault& fault) {
        if (isCheck(fault)) return fault.operation;
        switch (fault.kind) {
            case Fault::Kind::PackedTooShort:
                return text(fault.magnitude, " samples are active, but the packed array has room for ", fault.length,
                            ", so the rest were left out");
            case Fault::Kind::PrefixTooLarge:
                return text("the result for sample ", fault.magnitude, " does not fit in the destination's ",
                            fault.length, "-bit integers. Scan into an array of a wider type");
            case Fault::Kind::SampleUnfinished:
            case Fault::Kind::LoopUnfinished:
                return text(fault.kind == Fault::Kind::LoopUnfinished ? "the loop" : "a sample",
                            " had not finished at the default limit of ", fault.length, " steps. ",
                            "Set maxSteps to allow more, or to get Status::StepLimit in place of this error",
                            fault.advice != nullptr ? text(". ", fault.advice) : "");
            case Fault::Kind::RowIndex:
                return text("index ", fault.negative ? "-" : "", fault.magnitude, " is out of range for column ",
                            fault.column, ", a row of ", fault.length, " values");
            case Fault::Kind::TooManyRows:
                if (fault.column == 0)
                    return tooManyRows("an event's log", fault.magnitude, fault.length) + ". Raise logRoom";
                return tooManyRows(text("column ", fault.column), fault.magnitude, fault.length) +
                       ". Raise its capacity";
            case Fault::Kind::StackFull:
                return text("a sample pushed onto column ", fault.column, ", a stack that was full at its depth of ",
                            fault.length, ". Raise the depth, unless the history never ends");
            case Fault::Kind::StackEmpty:
                return text("a sample popped from column ", fault.column, ", a stack that was empty");
            case Fault::Kind::PastDimensions:
                return text("a sample drew more numbers from a Sobol than its ", fault.length,
                            " dimensions. Raise them, or reseed it before another call");
            case Fault::Kind::OutsideGrid:
                return text("a point is outside the grid of column ", fault.column,
                            ", or is NaN. Give the Interpolant a number for such points, or Outside::nearest()");
            case Fault::Kind::TableIndex:
                break;
        }
        return text("index ", fault.negative ? "-" : "", fault.magnitude, " is out of range for column ", fault.column,
                    ", a table of ", fault.length, " values, so it read as zero. ",
                    "A lookup that only some samples need takes a mask: at(index, mask)");
    }

    Fault::Kind kind_;
};

}  // namespace eagle::detail
