// The thread that runs a rank's chunks, while the calling one reads, writes and talks to the other ranks.
#pragma once

#include <eagle/ensemble/detail/DeviceChunk.h>
#include <eagle/run/Progress.h>

#include <condition_variable>
#include <deque>
#include <thread>

namespace eagle::detail {

class Worker : Pinned {
public:
    /// Does a chunk's work on a CPU, and queues it on a GPU.
    using Work = std::function<void(DeviceChunk&, const Progress&)>;

    /// The chunks that a worker should hold so as never to wait: one that runs and the next, and on a GPU the last.
    static std::size_t depthOn(const Device& device) { return device.isCuda() ? 3 : 2; }

    ~Worker() { stop(); }

    void start(const Device& device, const Work& work) {
        thread_ = std::thread([this, device, work, threads = omp_get_max_threads()] {
            omp_set_num_threads(threads);  // a new thread does not inherit the caller's limit
            live(device, work);
        });
    }

    void give(Message input) {
        const std::lock_guard lock(mutex_);
        inputs_.push_back(std::move(input));
        changed_.notify_all();
    }

    /// A finished chunk, if there is one.
    std::optional<Message> take() {
        const std::lock_guard lock(mutex_);
        return popFrom(results_);
    }

    void rethrowFailure() {
        const std::lock_guard lock(mutex_);
        if (failure_) std::rethrow_exception(failure_);
    }

    /// Returns early if there is something to take, or a failure.
    void wait(std::chrono::microseconds longest) {
        std::unique_lock lock(mutex_);
        changed_.wait_for(lock, longest, [this] { return !results_.empty() || failure_; });
    }

    /// Cancels the chunks at hand, and waits for the thread. Those that had finished can still be taken.
    void stop() {
        {
            const std::lock_guard lock(mutex_);
            isStopping_ = true;
            progress_.cancel();
            changed_.notify_all();
        }
        if (thread_.joinable()) thread_.join();
    }

private:
    static std::optional<Message> popFrom(std::deque<Message>& messages) {
        if (messages.empty()) return std::nullopt;
        std::optional<Message> front = std::move(messages.front());
        messages.pop_front();
        return front;
    }

    void live(const Device& device, const Work& work) {
        std::optional<Staging> staging;
        std::deque<DeviceChunk> started;
        try {
            runChunks(staging.emplace(device), work, started);
        } catch (...) {
            const std::lock_guard lock(mutex_);
            failure_ = std::current_exception();
            progress_.cancel();
            changed_.notify_all();
        }
        try {
            if (!started.empty()) device.synchronize();  // before their memory goes
        } catch (...) {  // NOLINT(bugprone-empty-catch): the run has failed already, and nobody wants these chunks
        }
    }

    /// A GPU is given its next chunk before the last is unloaded, so the copies of each overlap the work of the other.
    void runChunks(const Staging& staging, const Work& work, std::deque<DeviceChunk>& started) {
        std::unique_lock lock(mutex_);
        for (;;) {
            changed_.wait(lock, [&] { return !inputs_.empty() || !started.empty() || progress_.cancelled(); });
            if (isStopping_) return;
            if (progress_.cancelled()) fail("running a chunk", "its Progress was cancelled");
            const std::size_t atOnce = staging.device.isCuda() ? 2 : 1;
            std::optional<Message> input = started.size() < atOnce ? popFrom(inputs_) : std::nullopt;
            lock.unlock();
            if (input) {
                work(started.emplace_back(staging, *std::move(input)), progress_);
                started.back().seal();
                lock.lock();
                continue;
            }
            Message result = started.front().unload(started.size() == 1);
            started.pop_front();
            lock.lock();
            if (!progress_.cancelled()) results_.push_back(std::move(result));
            changed_.notify_all();
        }
    }

    Progress progress_;
    std::mutex mutex_;  // for all below
    std::condition_variable changed_;
    std::deque<Message> inputs_;
    std::deque<Message> results_;
    std::exception_ptr failure_;
    bool isStopping_ = false;
    std::thread thread_;
};

}  // namespace eagle::detail
