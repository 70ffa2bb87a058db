// Destroys the closures that CUDA has let go of, even if the program never calls the library again.
#pragma once

#include <cuda_runtime_api.h>
#include <eagle/cuda/detail/KeepAlive.h>

#include <condition_variable>
#include <mutex>
#include <thread>

namespace eagle::cuda::detail {

/// A sleeping thread, started with the first host callback. A closure may own GPU memory, which CUDA's own threads
/// must not free.
class ClosureCollector : eagle::detail::Pinned {
public:
    /// Starts the thread if need be, and returns a form of `retire` that also wakes it.
    template <class = void> static cudaHostFn_t start() {
        static const ClosureCollector collector;
        return retireAndWake;
    }

    static void CUDART_CB retireAndWake(void* kept) noexcept {
        retire(kept);
        const std::lock_guard lock(signal().mutex);
        signal().changed.notify_one();
    }

private:
    struct Signal {
        std::mutex mutex;
        std::condition_variable changed;
        bool stop = false;
    };

    // Never destroyed, since CUDA may let go of a closure while the program exits.
    static Signal& signal() {
        static auto* const shared = new Signal;
        return *shared;
    }

    static void run(int device) {
        ignore(cudaSetDevice(device));  // or a free would make a context on GPU 0
        for (bool stop = false; !stop; releaseRetired()) {
            std::unique_lock lock(signal().mutex);
            signal().changed.wait(lock, [] { return signal().stop || retired.load() != nullptr; });
            stop = signal().stop;
        }
    }

    template <class = void> ClosureCollector() {
        int device = 0;
        check(cudaGetDevice(&device), "HostCallback");
        signal();
        thread_ = std::thread(run, device);
    }

    ~ClosureCollector() {
        {
            const std::lock_guard lock(signal().mutex);
            signal().stop = true;
        }
        signal().changed.notify_one();
        thread_.join();
    }

    std::thread thread_;
};

}  // namespace eagle::cuda::detail
