// What a call or a replay must know of the caller's arrays, and the doing of work on them.
#pragma once

#include <map>

#include "Keyword.h"
#include "Monitor.h"

namespace eagle::python {

struct GpuArray {
    std::shared_ptr<void> memory;
    std::size_t bytes;
};

class CallerArrays {
public:
    /// Whether the host waits for a GPU: to hear Ctrl-C, to report a fault, for a library without streams, or for
    /// memory that the host can read.
    bool waits = false;
    std::vector<GpuArray> onGpu;

    void add(const ArrayLibrary* library, nb::handle written = {});
    void add(const Keyword& keyword, int gpu, bool written);
    void add(const CallerArrays& others);

    Streams currentStreams(int gpu) const;

    /// Does the work without the GIL, in order with the caller's streams. Ctrl-C cancels `interruptible`, if it is set.
    void perform(const char* operation, int gpu, const Streams& streams, const Monitor* interruptible,
                 const std::function<void()>& work) const;

private:
    /// Each library, with the arrays that are written if it counts writes.
    std::map<const ArrayLibrary*, std::vector<nb::object>> libraries_;
};

/// Ends the thread that lets go of queued calls' arrays. It comes before Python shuts down.
void stopReleasing();

}  // namespace eagle::python
