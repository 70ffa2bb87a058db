// Each time that an event or a schedule fired in a solve.
#pragma once

#include <eagle/records/detail/RecordStore.h>

namespace eagle::ode {

/// The entries of sample i are those from `offsets[i]` up to before `offsets[i + 1]`.
template <class State> struct HostEventLog {
    std::vector<double> times;
    std::vector<State> states;
    std::vector<std::uint64_t> offsets;
};

/// A cheap shared handle to arrays on the device, which stand in order as those of Records do.
template <class State> class EventLog {
    using Handles = eagle::detail::Handles;

public:
    explicit EventLog(std::shared_ptr<const eagle::detail::RecordStore> store) : store_(std::move(store)) {}

    /// The number of entries.
    Scalar<std::uint64_t> count() const { return Handles::wrap<Scalar<std::uint64_t>>(store_->count()); }
    Array<std::uint64_t> offsets() const { return Handles::wrap<Array<std::uint64_t>>(store_->offsets); }

    /// These two are longer than the count. With `only()`, a call covers just the entries.
    Array<double> times() const { return Handles::wrap<Array<double>>(store_->fields[0]); }
    Array<State> states() const { return Handles::wrap<Array<State>>(store_->fields[1]); }
    eagle::detail::Only only() const { return store_->only(); }

    /// Waits for the device's work so far, and throws if any of it failed.
    HostEventLog<State> download() const {
        const std::uint64_t rows = store_->rowCount("EventLog::download", ". Raise logRoom");
        return {eagle::detail::downloadRows<double>(store_->fields[0], rows),
                eagle::detail::downloadRows<State>(store_->fields[1], rows), offsets().download()};
    }

private:
    eagle::detail::Shared<const eagle::detail::RecordStore> store_;
};

}  // namespace eagle::ode
