// Keeps the threads of one parallel region at hand, for a run of short tasks.
#pragma once

#include <eagle/cpu/detail/Threads.h>
#include <omp.h>

#include <atomic>
#include <exception>

namespace eagle::cpu::detail {

/// Unlike a barrier, a task does not wait for threads that are asleep or have no core: only for those that joined it.
class PersistentRegion {
public:
    /// Calls `program()` on this thread, while the others wait for its offers.
    template <class Program> void during([[maybe_unused]] int threads, const Program& program) {
        std::exception_ptr failure;
        open_ = true;
        round_ = 0;
#pragma omp parallel num_threads(threads)
        {
            const int thread = omp_get_thread_num();
            OwnPlaces::enter(thread);
            if (thread > 0) {
                serve(thread);
            } else {
                try {
                    program();
                } catch (...) {
                    failure = std::current_exception();
                }
                round_ = dismissed;
                round_.notify_all();
            }
        }
        open_ = false;
        if (failure) std::rethrow_exception(failure);
    }

    bool isOpen() const { return open_; }

    /// Calls `task(0)`, and `task(thread)` on each thread that arrives before that has returned. It must not throw.
    template <class Task> void offer(const Task& task) {
        task_ = &task;
        perform_ = [](const void* erased, int thread) { (*static_cast<const Task*>(erased))(thread); };
        const int round = round_ + 1;
        round_ = round;
        round_.notify_all();
        task(0);
        round_ = (round + 1) % rounds;
        for (int busy = busy_; busy != 0;) busy = awaitChange(busy_, busy);
    }

private:
    static constexpr int dismissed = -1;
    static constexpr int rounds = 1 << 30;

    static int awaitChange(const std::atomic<int>& value, int old) {
        constexpr int spins = 4096;  // 0.1 to 0.2 ms, which outlasts the work that a pipeline keeps on one thread
        for (int spin = 0; spin < spins && value == old; ++spin) {
#ifdef __x86_64__
            asm volatile("pause");
#endif
        }
        value.wait(old);
        return value;
    }

    void serve(int thread) {
        for (int round = awaitChange(round_, 0); round != dismissed; round = awaitChange(round_, round)) {
            if (round % 2 == 0) continue;
            ++busy_;
            if (round_ == round) perform_(task_, thread);
            if (--busy_ == 0) busy_.notify_one();
        }
    }

    alignas(64) std::atomic<int> round_ = 0;  // odd while a task is on offer
    const void* task_ = nullptr;
    void (*perform_)(const void* task, int thread) = nullptr;
    bool open_ = false;
    alignas(64) std::atomic<int> busy_ = 0;
};

}  // namespace eagle::cpu::detail
