// A body with its arguments, whatever its type, and whether it was compiled in or loaded.
#pragma once

#include <eagle/core/Error.h>
#include <eagle/cpu/detail/Cost.h>
#include <eagle/cpu/detail/Range.h>
#include <eagle/run/detail/KernelHandle.h>
#include <eagle/run/detail/Run.h>
#include <omp.h>

#include <cstring>
#include <functional>
#include <memory>
#include <optional>

namespace eagle::detail {

struct Program {
    std::shared_ptr<const void> arguments;  // a job, or the slots from which a plugin makes one
    std::size_t argumentBytes;

    EagleProgram entry{};
    cpu::detail::Cost* cost = nullptr;

    /// A compiled-in body that is called once has this in the place of the entry's `run`, whose set-up can take longer
    /// than a light node of a pipeline.
    std::function<void(const Samples&, cpu::detail::Range)> onRange{};

    KernelHandle kernel{};                  // empty if there is no code for a GPU
    std::uint32_t headBytes = sizeof(Run);  // what the kernel takes before the arguments
    KernelHandle zeroKernel{};              // if there is one, it clears results in the place of a fill
    KernelHandle orderKernel{};             // it puts records in order
    KernelHandle alarmKernel{};             // it takes a Run, and raises the alarm for a kernel that does not

    /// Does this thread's part, and throws what the body threw. `claim()` gives the next samples.
    template <class Claim> void runHere(const char* name, const Run& run, EagleWorker worker, Claim claim) const {
        struct Context {
            Claim claim;
            std::optional<std::string> failure;
        } context{claim, {}};
        worker.size = sizeof worker;
        worker.thread = omp_get_thread_num();
        worker.context = &context;
        worker.claim = [](void* own) noexcept {
            const cpu::detail::Range range = static_cast<Context*>(own)->claim();
            return EagleRange{range.begin, range.end};
        };
        worker.fail = [](void* own, const char* message) noexcept { static_cast<Context*>(own)->failure = message; };
        entry.run(reinterpret_cast<const EagleCall*>(&run), arguments.get(), &worker);
        if (context.failure) fail(name, *context.failure);
    }
};

/// The bytes of a program's KernelArguments.
struct PackedArguments {
    static constexpr std::size_t most = 32'764;  // that a kernel takes

    template <class Head> PackedArguments(const Program& program, const Head& head) {
        std::memcpy(bytes, &head, sizeof head);
        std::memcpy(bytes + program.headBytes, program.arguments.get(), program.argumentBytes);
    }

    alignas(Run) std::byte bytes[most];
};

}  // namespace eagle::detail
