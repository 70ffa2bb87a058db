// The CPU behind a Device: host memory, and work that has finished when its call returns.
#pragma once

#include <eagle/data/detail/Backend.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

namespace eagle::detail {

class CpuBackend final : public Backend {
public:
    explicit CpuBackend(int threads) : threads_(threads) {}

    int threads() const override { return threads_; }

    [[gnu::noinline]] std::string description() const override {
        const int threads = threads_ > 0 ? threads_ : cpu::detail::defaultThreads();
        return text("cpu (", threads, threads == 1 ? " thread)" : " threads)");
    }

    /// The machine's memory, or its container's.
    [[gnu::noinline]] std::size_t capacity() const override {
        static const std::size_t least = [] {
            const double machine = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
            return static_cast<std::size_t>(std::min(machine, cpu::detail::ControlGroup().bytes().value));
        }();
        return least;
    }

    // calloc leaves large blocks untouched, so each page lands near the thread that first uses it. Linux would
    // grant more of them than it has, and kill the process on first use, so they are counted here.
    [[gnu::noinline]] std::shared_ptr<void> allocate(const char* /*operation*/, std::size_t bytes,
                                                     bool zeroed) override {
        static std::atomic<std::size_t> inUse = 0;
        if (inUse + bytes > capacity()) return nullptr;

        std::size_t space = bytes + memoryAlignment;
        void* start = zeroed ? std::calloc(space, 1) : std::malloc(space);
        if (start == nullptr) return nullptr;
        inUse += bytes;
        std::shared_ptr<void> block(start, [bytes](void* memory) {
            std::free(memory);
            inUse -= bytes;
        });
        return {block, std::align(memoryAlignment, bytes, start, space)};
    }

    bool reaches(const void* address) const override {
        const std::uintptr_t page = reinterpret_cast<std::uintptr_t>(address) & -sysconf(_SC_PAGESIZE);
        unsigned char resident = 0;
        return mincore(reinterpret_cast<void*>(page), 1, &resident) == 0;  // NOLINT(performance-no-int-to-ptr)
    }

    std::shared_ptr<void> share(const char* /*operation*/, void* pages, std::size_t /*bytes*/) override {
        return {std::shared_ptr<void>(), pages};
    }

    // Each call gets a slot of its own, since several threads may be calling.
    std::shared_ptr<const FaultSlot> faultSlot(bool /*recorded*/) override {
        struct Storage {
            int taken = 0;
            Fault record{};
            FaultSlot slot{&taken, &record};
        };
        const auto storage = std::make_shared<Storage>();
        return {storage, &storage->slot};
    }

    void upload(const char* /*operation*/, void* to, const void* from, std::size_t bytes) override {
        if (bytes > 0) std::memmove(to, from, bytes);
    }

    void download(const char* operation, void* to, const void* from, std::size_t bytes) override {
        upload(operation, to, from, bytes);
    }

    void run(const Operation& operation) override {
        operation.noteStart(operation.samples.length);
        cpu::detail::Team team(threads_);
        team.reserve(operation.threadScratch);
        operation.onCpu(team, operation.samples);
        if (operation.faults && *operation.faults->taken != 0) throw FaultError(*operation.faults->record);
    }

private:
    int threads_;
};

}  // namespace eagle::detail
