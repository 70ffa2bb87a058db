// Follows a run, and cancels it on Ctrl-C.
#pragma once

#include "Devices.h"

namespace eagle::python {

/// A Progress that can be used again after it was cancelled, as one that is recorded must.
class Monitor {
public:
    const Progress& progress() const { return progress_; }
    void reset() const { std::atomic_ref(signals_->cancelled).store(0); }

    /// The cancel flag, where that device sees it.
    const unsigned* flagOn(const Device& device) const { return &signalsOn(device)->cancelled; }

private:
    std::shared_ptr<detail::Signals> signalsOn(const Device& device) const {
        return detail::signalsFor("Pipeline", progress_, device, 0);
    }

    Progress progress_;
    std::shared_ptr<detail::Signals> signals_ = signalsOn(deviceOf(theCpu));
};

/// While it lives, SIGINT goes to Python's handler as before, and also cancels the monitored run. So the run needs no
/// thread of its own. Only for the main thread, while Python's default handler is set.
class CancelOnInterrupt : detail::Pinned {
public:
    explicit CancelOnInterrupt(const Monitor& monitor);
    ~CancelOnInterrupt();
};

}  // namespace eagle::python
