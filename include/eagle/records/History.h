// The values that a Scalar has had, such as a residual after each pass of a recorded loop.
#pragma once

#include <eagle/random/detail/Zero.h>
#include <eagle/records/detail/HistoryKernel.h>
#include <eagle/run/detail/KernelHandle.h>
#if EAGLE_CUDA
#include <eagle/run/detail/GpuLaunch.h>
#endif

namespace eagle::detail {

/// A History of any type.
struct HistoryStore {
    HistoryStore(const Device& device, std::size_t capacity, std::size_t valueBytes)
        : values(Buffer::allocate("History", device, capacity, valueBytes, false)),
          count(Buffer::allocate("History", device, 1, sizeof(std::uint64_t), true)) {}

    Buffer values;
    Buffer count;

    template <class = void> void reset(const Target& target) const {
        setToZero("History::reset", target, "the History", count);
    }

    template <class = void> void add(const Target& target, const Buffer& value, KernelHandle kernel) const {
        Binder binder("History::add", target);
        binder.own("the Scalar", value, false);
        binder.own("the History", values, true);
        binder.own("the History", count, true);
        const HistoryStep step{static_cast<const char*>(value.memory.get()), value.bytes,
                               static_cast<char*>(values.memory.get()), values.length,
                               static_cast<std::uint64_t*>(count.memory.get())};
        binder.operation.onCpu = [step](cpu::detail::Team&, const Samples&) { step(); };
        binder.requireGpuCode(static_cast<bool>(kernel));
#if EAGLE_CUDA
        binder.operation.onGpu = [step, kernel, name = binder.operation.name](const GpuCall& call) {
            Kernel(name, kernel).launch({1, 1}, &step, call.stream);
        };
#endif
        binder.submit();
    }

    /// Waits for the device, and returns the values so far. Throws if they did not fit.
    template <class = void> Buffer filled(const char* operation) const {
        count.announceRead(operation);
        std::uint64_t added = 0;
        backendOf(count.device).download(operation, &added, count.memory.get(), sizeof added);
        if (added > values.length) {
            fail(operation, added, " values were added, but the capacity is ", values.length, ". Make it larger");
        }
        return values.slice(0, added, added == 0 ? 0 : values.bytes / values.length);
    }
};

}  // namespace eagle::detail

namespace eagle::inline EAGLE_ABI {

/// Collects the values that a Scalar has had, on the device. It is a cheap shared handle. Values build up over calls
/// and replays until a reset.
template <class T> class History {
public:
    /// Makes an empty history, with room for `capacity` values.
    History(const Device& device, std::size_t capacity)
        : store_(std::make_shared<const detail::HistoryStore>(device, capacity, sizeof(T))) {}

    /// Appends the value that the Scalar has when the call runs.
    void add(const Target& target, const Scalar<T>& value) const {
        detail::KernelHandle kernel;
#if EAGLE_GPU_CODE
        kernel = reinterpret_cast<const void*>(&detail::historyKernel<detail::HistoryStep>);
#endif
        store_->add(target, detail::Handles::buffer(value), kernel);
    }

    /// Empties it. A pipeline records this like any other call.
    void reset(const Target& target) const { store_->reset(target); }

    /// Returns the values, once the device's work so far has finished. Throws if more were added than fit.
    std::vector<T> download() const {
        struct Whole {  // an Array would take a Vec apart
            T value;
        };
        std::vector<T> values;
        for (const Whole& each : detail::Handles::wrap<Array<Whole>>(store_->filled("History::download")).download()) {
            values.push_back(each.value);
        }
        return values;
    }

private:
    detail::Shared<const detail::HistoryStore> store_;
};

}  // namespace eagle::inline EAGLE_ABI
