// A column of bins that all samples add into.
#pragma once

#include <eagle/random/detail/TallyColumn.h>
#include <eagle/random/detail/TallyView.h>
#include <eagle/random/detail/Zero.h>

namespace eagle {

/// A cheap shared handle. Deposits are added as integers, so the same deposits give the same result in any order, on
/// any number of threads, and on either back end. They build up over calls and replays until a reset.
class Tally {
public:
    Tally(const Device& device, std::size_t bins, const TallyOptions& options = {})
        : options_(options), column_(std::make_shared<const detail::TallyColumn>(device, bins, options)) {}

    std::size_t size() const { return column_->layout.bins; }
    const Device& device() const { return column_->buffer.device; }

    /// Empties the bins and the counts. A pipeline records this like any other call.
    void reset(const Target& target) const {
        detail::setToZero("Tally::reset", target, "the Tally", column_->buffer,
                          [census = column_->census](std::size_t, std::uint64_t) { census->clear(); });
    }

    /// Waits for the device's work so far. Throws if a deposit was refused, or if the resolution is so coarse that it
    /// matters to a bin.
    template <class = void> TallyResult download() const {
        constexpr const char* operation = "Tally::download";
        TallyResult result = gather(operation);
        if (const std::string faults = detail::faultsOf(result, options_.resolution); !faults.empty()) {
            detail::fail(operation, faults, ". downloadUnchecked() gives the totals anyway");
        }
        return result;
    }

    /// The same for a caller who reads the counts.
    template <class = void> TallyResult downloadUnchecked() const { return gather("Tally::downloadUnchecked"); }

private:
    friend struct detail::Handles;

    template <class = void> TallyResult gather(const char* operation) const {
        column_->buffer.announceRead(operation);
        const std::vector<detail::WideSum> cells = column_->download(operation);
        return detail::summarise(column_->layout, column_->census->counts(options_.batches), cells);
    }

    TallyOptions options_;
    detail::Shared<const detail::TallyColumn> column_;
};

}  // namespace eagle

namespace eagle::detail::inline EAGLE_ABI {

inline const TallyColumn& columnOf(const Tally& tally) { return Handles::column(tally); }

inline TallyView viewOf(Binder& binder, const Tally& tally) {
    const TallyColumn& column = columnOf(tally);
    binder.use(column.buffer, true);
    return {{}, column.layout, column.cells, column.enrol(binder)};
}

}  // namespace eagle::detail::inline EAGLE_ABI
