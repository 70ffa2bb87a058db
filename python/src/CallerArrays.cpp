#include "CallerArrays.h"

namespace eagle::python {

void CallerArrays::add(const Keyword& keyword, int gpu, bool written) {
    add(keyword.library, written ? nb::handle(keyword.array) : nb::handle());
    if (gpu == theCpu) return;
    onGpu.push_back({keyword.memory, keyword.bytes()});
    // CUDA is asked, since a library may call managed or pinned memory the GPU's own.
    waits = waits || (keyword.bytes() > 0 && detail::backendOf(deviceOf(gpu)).hostSees(keyword.memory.get()));
}

void CallerArrays::add(const CallerArrays& others) {
    for (const auto& [library, written] : others.libraries_) {
        add(library);
        for (const nb::object& array : written) add(library, array);
    }
    onGpu.insert(onGpu.end(), others.onGpu.begin(), others.onGpu.end());
    waits |= others.waits;
}

void CallerArrays::add(const ArrayLibrary* library, nb::handle written) {
    waits |= library->stream.is_none();
    std::vector<nb::object>& known = libraries_[library];
    if (written.is_valid() && std::ranges::none_of(known, [&](nb::handle other) { return other.is(written); })) {
        known.push_back(nb::borrow(written));
    }
}

Streams CallerArrays::currentStreams(int gpu) const {
    Streams streams;
    if (gpu == theCpu) return streams;
    for (const auto& [library, written] : libraries_) {
        if (!library->stream.is_none()) streams.push_back(nb::cast<std::uintptr_t>(library->stream(gpu)));
    }
    return streams;
}

void CallerArrays::perform(const char* operation, int gpu, const Streams& streams, const Monitor* interruptible,
                           const std::function<void()>& work) const {
    const Device& device = deviceOf(gpu);
    const auto raiseIfInterrupted = [] {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
    };
    const auto noteWrites = [&] {
        for (const auto& [library, written] : libraries_) {
            if (!written.empty()) library->noteWrites(written);
        }
    };
    std::optional<CancelOnInterrupt> hook;
    if (interruptible != nullptr) {
        hook.emplace(*interruptible);
        raiseIfInterrupted();
    }
    try {
        const nb::gil_scoped_release released;
        orderStreams(device, streams, false, operation);
        work();
        if (waits) {
            detail::backendOf(device).synchronize(operation);
        } else if (device.isCuda()) {
            orderStreams(device, streams, true, operation);
            releaseAfterWork(gpu, onGpu);
        }
    } catch (const Error& error) {
        if (dynamic_cast<const ColumnError*>(&error) == nullptr) noteWrites();  // the work may have failed halfway
        throw;
    }
    hook.reset();
    noteWrites();
    raiseIfInterrupted();
}

}  // namespace eagle::python
