// A column of bins that all samples add into.
#pragma once

#include <eagle/data/Columns.h>
#include <eagle/random/detail/TallyColumn.h>
#include <eagle/random/detail/TallyView.h>
#include <eagle/random/detail/Zero.h>

namespace eagle {
namespace detail {

template <class Integer> struct BatchedTally {
    Shared<const TallyColumn> column;
    Array<Integer> histories;
};

}  // namespace detail

/// A cheap shared handle. Deposits are added as integers, so the same deposits give the same result in any order, on
/// any number of threads, and on either back end. They build up over calls and replays until a reset.
class Tally {
public:
    /// Throws if an option is out of range, or if the bins do not fit in memory.
    Tally(const Device& device, std::size_t bins, const TallyOptions& options = {})
        : column_(std::make_shared<const detail::TallyColumn>(device, bins, options)) {}

    /// With a shape, such as `{3, 4}`; or with a vector of edges for each axis. The last axis runs fastest in results.
    Tally(const Device& device, const std::vector<Axis>& axes, const TallyOptions& options = {})
        : column_(std::make_shared<const detail::TallyColumn>(device, axes, options)) {}

    /// The number of bins in all.
    std::size_t size() const { return column_->layout.bins; }
    /// Their number along each axis.
    const std::vector<std::size_t>& shape() const { return column_->shape; }
    /// The device that holds them.
    const Device& device() const { return column_->buffer.device; }

    /// The tally as a column in which a sample belongs to the batch of its history, and not of its own index. Samples
    /// that share a history are not independent, and the standard error then allows for that.
    template <std::integral Integer> detail::BatchedTally<Integer> batchedBy(const Array<Integer>& histories) const {
        return {column_, histories};
    }

    /// The same for `in(histories)`.
    template <std::integral Integer>
    detail::BatchedTally<Integer> batchedBy(const detail::InColumn<Integer>& histories) const {
        return {column_, histories.array};
    }

    /// Empties the bins and the counts. A pipeline records this like any other call.
    void reset(const Target& target) const {
        detail::setToZero("Tally::reset", target, "the Tally", column_->buffer,
                          [census = column_->census](std::size_t, std::uint64_t) { census->clear(); });
    }

    /// Waits for the device's work so far. Throws if a deposit was refused, or if the resolution is so coarse that it
    /// matters to a bin.
    template <class = void> TallyResult download() const {
        constexpr const char* operation = "Tally::download";
        TallyResult result = column_->result(operation);
        if (const std::string faults = detail::faultsOf(result, column_->options.resolution, shape());
            !faults.empty()) {
            detail::fail(operation, faults, ". downloadUnchecked() gives the totals anyway");
        }
        return result;
    }

    /// The same for a caller who reads the counts.
    template <class = void> TallyResult downloadUnchecked() const {
        return column_->result("Tally::downloadUnchecked");
    }

private:
    friend struct detail::Handles;

    detail::Shared<const detail::TallyColumn> column_;
};

}  // namespace eagle

namespace eagle::detail::inline EAGLE_ABI {

inline const TallyColumn& columnOf(const Tally& tally) { return Handles::column(tally); }

inline TallyView viewOf(Binder& binder, const Tally& tally) {
    const TallyColumn& column = columnOf(tally);
    const double* const axes = column.bind(binder);
    return {{}, column.layout, column.cells, column.enrol(binder), axes};
}

template <class Integer> BatchedTallyView<Integer> viewOf(Binder& binder, const BatchedTally<Integer>& tally) {
    const TallyColumn& column = *tally.column;
    const double* const axes = column.bind(binder);
    binder.nameNext("the histories of a Tally");
    return {{{}, column.layout, column.cells, 0, axes}, viewOf(binder, in(tally.histories))};
}

}  // namespace eagle::detail::inline EAGLE_ABI
