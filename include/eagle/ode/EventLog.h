// Each time that an event or a schedule fired in a solve.
#pragma once

#include <eagle/records/detail/RecordStore.h>

namespace eagle::ode {

/// A log on the host. The entries of sample i are those from `offsets[i]` up to before `offsets[i + 1]`.
template <class State> struct HostEventLog {
    std::vector<double> times;           ///< the time of each firing
    std::vector<State> states;           ///< the state before each action
    std::vector<std::uint64_t> offsets;  ///< where each sample's entries start, and then their number
};

/// Each firing of a logged event or schedule. It is a cheap shared handle to arrays on the device, which stand in order
/// as those of Records do.
///
/// A direct solve guesses the room from what the same system needed last, and waits for the result. If the guess was
/// too small, it solves again from a copy of its start. A recorded solve has only its guess: 256 entries a sample, as
/// far as a twentieth of the device's memory allows, and 16,384 more, or more still if a direct solve of the system has
/// needed it. With the option `logRoom`, a solve has that room, makes no copy and never solves twice. Where the room is
/// too small, the log keeps nothing, and the error says how many entries there were.
template <class State> class EventLog {
    using Handles = eagle::detail::Handles;

public:
    /// The solver makes one; a program has no need to.
    explicit EventLog(std::shared_ptr<const eagle::detail::RecordStore> store) : store_(std::move(store)) {}

    /// The number of entries.
    Scalar<std::uint64_t> count() const { return Handles::wrap<Scalar<std::uint64_t>>(store_->count()); }

    /// Where each sample's entries start, and then their number.
    Array<std::uint64_t> offsets() const { return Handles::wrap<Array<std::uint64_t>>(store_->offsets); }

    /// The time of each entry. The array is longer than the count.
    Array<double> times() const { return Handles::wrap<Array<double>>(store_->fields[0]); }

    /// The state before each action. The array is longer than the count.
    Array<State> states() const { return Handles::wrap<Array<State>>(store_->fields[1]); }

    /// Restricts a call over times() or states() to the entries, as `only(scanner)` does.
    eagle::detail::Only only() const { return store_->only(); }

    /// Copies the log to the host. It waits for the device's work so far, and throws if any of that failed or the log
    /// had too little room.
    HostEventLog<State> download() const {
        const std::uint64_t rows = store_->rowCount("EventLog::download", ". Raise logRoom");
        return {eagle::detail::downloadRows<double>(store_->fields[0], rows),
                eagle::detail::downloadRows<State>(store_->fields[1], rows), offsets().download()};
    }

private:
    eagle::detail::Shared<const eagle::detail::RecordStore> store_;
};

}  // namespace eagle::ode
