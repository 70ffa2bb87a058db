// Follows a run, and cancels it on Ctrl-C.
#pragma once

#include <eagle/run/Progress.h>

#include <csignal>

#include "Common.h"
#include "Devices.h"

namespace eagle::python {

/// A Progress that can be used again after it was cancelled, as one that is recorded must.
class Watch {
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

/// While it lives, SIGINT goes to Python's handler as before, and also cancels the watched run. So the run needs no
/// thread of its own. Only for the main thread, while Python's default handler is set.
class CancelOnInterrupt {
public:
    explicit CancelOnInterrupt(const Watch& watch) {
        watch.reset();
        watched = &watch.progress();
        struct sigaction action{};
        action.sa_sigaction = handle;
        action.sa_flags = SA_SIGINFO | SA_ONSTACK;
        sigaction(SIGINT, &action, &before);
    }

    CancelOnInterrupt(const CancelOnInterrupt&) = delete;
    CancelOnInterrupt& operator=(const CancelOnInterrupt&) = delete;

    ~CancelOnInterrupt() {
        sigaction(SIGINT, &before, nullptr);
        watched = nullptr;
    }

private:
    // Python hears first, so that a cancelled call always finds a KeyboardInterrupt to raise.
    static void handle(int number, siginfo_t* info, void* context) {
        if ((before.sa_flags & SA_SIGINFO) != 0) {
            before.sa_sigaction(number, info, context);
        } else if (before.sa_handler != SIG_DFL && before.sa_handler != SIG_IGN) {
            before.sa_handler(number);
        } else {
            PyErr_SetInterrupt();
        }
        if (const Progress* progress = watched) progress->cancel();
    }

    static inline struct sigaction before{};
    static inline std::atomic<const Progress*> watched = nullptr;
};

}  // namespace eagle::python
