// Does a call's work without the GIL, in order with the caller's streams, and stops it on Ctrl-C.
#pragma once

#include <map>

#include "Given.h"
#include "Keeper.h"
#include "Watch.h"

namespace eagle::python {

/// What a call or a replay must know of the caller's arrays.
struct Launch {
    std::vector<const Library*> libraries;
    std::vector<Kept> arrays;

    /// The arrays that are written, for each library that counts writes.
    std::map<const Library*, nb::list> written;

    /// Whether the host waits for a GPU: to hear Ctrl-C, to report a fault, for a library without streams, or for
    /// memory that the host can read.
    bool waits = false;

    void add(const Library* library) {
        if (std::ranges::count(libraries, library) == 0) libraries.push_back(library);
        waits |= library->stream.is_none();
    }

    void addGpuArray(const Device& device, const Kept& array) {
        arrays.push_back(array);
        // CUDA is asked, since a library may call managed or pinned memory the GPU's own.
        waits = waits || (array.bytes > 0 && detail::backendOf(device).hostSees(array.memory.get()));
    }

    void addWritten(const Library* library, nb::handle array) {
        if (library->noteWrites.is_none()) return;
        nb::list& known = written[library];
        for (const nb::handle other : known) {
            if (other.is(array)) return;
        }
        known.append(array);
    }

    Streams currentStreams(int gpu) const {
        Streams streams;
        if (gpu == theCpu) return streams;
        for (const Library* library : libraries) {
            if (!library->stream.is_none()) streams.push_back(nb::cast<std::uintptr_t>(library->stream(gpu)));
        }
        return streams;
    }

    /// `interruptible` is the watch that Ctrl-C cancels, if any.
    void perform(const char* operation, const Device& device, const Streams& streams, const Watch* interruptible,
                 const std::function<void()>& work) const {
        for (const auto& [library, list] : written) library->noteWrites(list);  // first, since work may fail halfway
        std::optional<CancelOnInterrupt> hook;
        if (interruptible != nullptr) {
            hook.emplace(*interruptible);
            raiseIfInterrupted();
        }
        {
            const nb::gil_scoped_release released;
            orderStreams(device, streams, false, operation);
            work();
            if (waits) {
                detail::backendOf(device).synchronize(operation);
            } else if (device.isCuda()) {
                orderStreams(device, streams, true, operation);
                Keeper::get().keep(gpuOf(device), arrays);
            }
        }
        hook.reset();
        raiseIfInterrupted();
    }

private:
    static void raiseIfInterrupted() {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
    }
};

}  // namespace eagle::python
