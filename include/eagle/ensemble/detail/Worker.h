// The thread that runs a rank's chunks, while the calling one reads, writes and talks to the other ranks.
#pragma once

#include <eagle/ensemble/detail/Shipment.h>
#include <eagle/run/Progress.h>

#include <condition_variable>
#include <deque>
#include <thread>

namespace eagle::detail {

class Worker {
public:
    /// Does a chunk's work on a CPU, and queues it on a GPU.
    using Run = std::function<void(Shipment&, const Progress&)>;

    /// The chunks that a worker should hold so as never to wait: one that runs and the next, and on a GPU the last.
    static std::size_t slotsOn(const Device& device) { return device.isCuda() ? 3 : 2; }

    Worker() = default;
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;
    ~Worker() { stop(); }

    void start(const Device& device, const Run& run) {
        thread_ = std::thread([this, device, run, threads = omp_get_max_threads()] {
            omp_set_num_threads(threads);  // a new thread does not inherit the caller's limit
            live(device, run);
        });
    }

    void give(Parcel task) {
        const std::lock_guard lock(mutex_);
        tasks_.push_back(std::move(task));
        changed_.notify_all();
    }

    /// A finished chunk, if there is one.
    std::optional<Parcel> take() {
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
    static std::optional<Parcel> popFrom(std::deque<Parcel>& parcels) {
        if (parcels.empty()) return std::nullopt;
        std::optional<Parcel> front = std::move(parcels.front());
        parcels.pop_front();
        return front;
    }

    void live(const Device& device, const Run& run) {
        std::optional<Dock> dock;
        std::deque<Shipment> started;
        try {
            work(dock.emplace(device), run, started);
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
    void work(const Dock& dock, const Run& run, std::deque<Shipment>& started) {
        std::unique_lock lock(mutex_);
        for (;;) {
            changed_.wait(lock, [&] { return !tasks_.empty() || !started.empty() || progress_.cancelled(); });
            if (isStopping_) return;
            if (progress_.cancelled()) fail("running a chunk", "its Progress was cancelled");
            const std::size_t atOnce = dock.device.isCuda() ? 2 : 1;
            std::optional<Parcel> task = started.size() < atOnce ? popFrom(tasks_) : std::nullopt;
            lock.unlock();
            if (task) {
                run(started.emplace_back(dock, *std::move(task)), progress_);
                started.back().seal();
                lock.lock();
                continue;
            }
            Parcel result = started.front().unload(started.size() == 1);
            started.pop_front();
            lock.lock();
            if (!progress_.cancelled()) results_.push_back(std::move(result));
            changed_.notify_all();
        }
    }

    Progress progress_;
    std::mutex mutex_;  // for all below
    std::condition_variable changed_;
    std::deque<Parcel> tasks_;
    std::deque<Parcel> results_;
    std::exception_ptr failure_;
    bool isStopping_ = false;
    std::thread thread_;
};

}  // namespace eagle::detail
