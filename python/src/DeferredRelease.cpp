#include "DeferredRelease.h"

#include <condition_variable>
#include <map>
#include <thread>

#include "Devices.h"

namespace eagle::python {
namespace {

/// A thread lets go of them in batches, so that a call needs no event of its own. Dropping an array takes the GIL, so
/// none is dropped under the lock.
class Releaser {
public:
    void keep(int gpu, const std::vector<GpuArray>& arrays) {
        std::unique_lock lock(mutex_);
        if (!thread_.joinable() && !stopping_) thread_ = std::thread([this] { serve(); });
        if (batch_.empty()) wake_.notify_one();
        std::size_t ownBytes = 0;
        for (const auto& [memory, bytes] : arrays) {
            if (batch_[gpu].try_emplace(memory.get(), memory).second) bytes_ += bytes;
            ownBytes += bytes;
        }
        if (bytes_ > ownBytes + mostBytes) release(lock);
    }

    void stop() {
        if (forkedAfterGpu) return;  // the thread stayed with the parent
        {
            const std::lock_guard lock(mutex_);
            stopping_ = true;
        }
        wake_.notify_one();
        if (thread_.joinable()) thread_.join();
    }

private:
    using Batch = std::map<int, std::map<const void*, std::shared_ptr<void>>>;

    static constexpr std::chrono::milliseconds gathering{20};

    /// A loop that makes new arrays faster than the GPU works on them would fill its memory, so beyond this it waits.
    static constexpr std::size_t mostBytes = std::size_t{1} << 30;

    void serve() {
        std::unique_lock lock(mutex_);
        while (!stopping_) {
            wake_.wait(lock, [&] { return stopping_ || !batch_.empty(); });
            wake_.wait_for(lock, gathering, [&] { return stopping_; });
            release(lock);
        }
    }

    void release(std::unique_lock<std::mutex>& lock) {
        Batch batch = std::exchange(batch_, {});
        bytes_ = 0;
        lock.unlock();
        try {
            for (auto& each : batch) dropAfterWork(deviceOf(each.first), [&] { each.second.clear(); });
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the GPU has failed, and its next call will say so
        }
        batch.clear();
        lock.lock();
    }

    std::mutex mutex_;
    std::condition_variable wake_;
    std::thread thread_;
    Batch batch_;
    std::size_t bytes_ = 0;
    bool stopping_ = false;
};

Releaser& releaser() {
    static Releaser& one = *new Releaser;
    return one;
}

}  // namespace

void releaseAfterWork(int gpu, const std::vector<GpuArray>& arrays) { releaser().keep(gpu, arrays); }
void stopReleasing() { releaser().stop(); }

}  // namespace eagle::python
