// Lets another thread watch a run and cancel it.
#pragma once

#include <eagle/data/detail/Buffer.h>
#include <eagle/run/detail/Run.h>

#include <atomic>
#include <mutex>

namespace eagle {

class Progress;

namespace detail {

inline std::shared_ptr<Signals> signalsFor(const char* operation, const Progress& progress, const Device& device,
                                           std::size_t length);

}  // namespace detail

/// Lets another thread watch a run and cancel it. It is a cheap shared handle, safe to use from any thread. It follows
/// one run at a time; the next starts the count anew.
class Progress {
public:
    /// Follows no run yet, and is not cancelled.
    Progress() = default;

    /// How many samples the run covers; 0 before it is called.
    std::size_t total() const { return std::atomic_ref(state_->signals.total).load(); }

    /// How many samples have ended, other than by cancellation. It lags a little while the run goes on.
    std::size_t finished() const { return std::atomic_ref(state_->signals.finished).load(); }

    /// Stops the run after a whole step, and every later run with this Progress before its first. Samples that have not
    /// ended get Status::Cancelled, and keep the state that they had reached. Their step counts are kept too, and
    /// another run can go on from there, apart from `local` values and stacks. A CPU notices within a step, and a GPU
    /// within about a millisecond plus 256 steps.
    void cancel() const { std::atomic_ref(state_->signals.cancelled).store(1); }

    /// Whether cancel() has been called. That cannot be undone.
    bool cancelled() const { return std::atomic_ref(state_->signals.cancelled).load() != 0; }

private:
    friend std::shared_ptr<detail::Signals> detail::signalsFor(const char* operation, const Progress& progress,
                                                               const Device& device, std::size_t length);

    // A page to itself, since a GPU maps whole pages.
    struct alignas(4096) State {
        detail::Signals signals{};
        std::once_flag sharing;
        std::shared_ptr<void> onGpu;
    };

    detail::Shared<State> state_{std::make_unique<State>()};  // make_shared may not align it
};

/// Starts the count, and returns the signals at the address where the device sees them.
inline std::shared_ptr<detail::Signals> detail::signalsFor(const char* operation, const Progress& progress,
                                                           const Device& device, std::size_t length) {
    Progress::State& state = *progress.state_;
    Signals* signals = &state.signals;
    if (device.isCuda()) {
        std::call_once(state.sharing,
                       [&] { state.onGpu = backendOf(device).share(operation, signals, sizeof(state)); });
        signals = static_cast<Signals*>(state.onGpu.get());
    }
    std::atomic_ref(state.signals.finished).store(0);
    std::atomic_ref(state.signals.total).store(length);
    return {progress.state_, signals};
}

}  // namespace eagle
