// Memory that belongs to a call's threads and lanes, and not to its samples.
//
// A sample gets the stack of the lane that loads it, and keeps that one when it moves. That is safe because a scheduler
// moves samples only once there are no more to load. A view through which a step reads what earlier steps wrote
// declares `keepsMemory`, which turns unrolling off, since the trial copy has no memory of its own.
#pragma once

#include <eagle/core/detail/Warp.h>
#include <eagle/data/detail/Binder.h>
#include <eagle/data/detail/Lanes.h>
#include <eagle/data/detail/OnGpu.h>

namespace eagle::detail {

/// How many of a CPU's threads need memory of their own for so many samples; none on a GPU.
inline unsigned holdersFor(const Device& device, std::size_t samples) {
    return std::min<std::size_t>(mostThreadsOn(device), std::max<std::size_t>(samples, 1));
}

/// A replay may have more threads than could be foreseen.
inline void requireHolders(const char* operation, const cpu::detail::Team& team, const Samples& samples,
                           unsigned holders) {
    if (std::min<std::size_t>(team.size(), samples.length) <= holders) return;
    fail(operation, "it runs on ", team.size(), " threads, but its Records or stack was made for at most ", holders,
         ". Set the number of threads before making them");
}

struct Stacks {
    void* data;
    unsigned holders;
};

/// Makes the next column's stacks. A GPU gets fewer lanes if theirs would take more than an eighth of its memory.
template <class = void> Stacks bindStacks(Binder& binder, std::int64_t depth, std::size_t valueBytes) {
    const char* const name = binder.operation.name;
    const Device& device = binder.device();
    if (depth < 1 || depth > INT32_MAX) {
        throw ColumnError(name, text("a stack's depth is ", depth, "; it must be from 1 to ", INT32_MAX));
    }
    const std::size_t bytes = depth * valueBytes;
    const std::size_t samples = binder.length() > 0 ? binder.length() : PTRDIFF_MAX;  // a later column may tell
    const unsigned holders = holdersFor(device, samples);
    std::size_t lanes = std::size_t{holders} * mostLanesOfThread;
    if (device.isCuda()) {
        constexpr std::size_t mostWarpsEach = 32;
        const std::size_t multiprocessors = multiprocessorsOf(device);
        const std::size_t affordable = backendOf(device).capacity() / 8 / bytes / lanesPerWarp + 1;
        std::size_t warps = std::min({(samples - 1) / lanesPerWarp + 1, affordable, mostWarpsEach * multiprocessors});
        if (warps > multiprocessors) warps = (warps - 1) / multiprocessors * multiprocessors + multiprocessors;
        lanes = warps * lanesPerWarp;
        binder.mostLanes = std::min(binder.mostLanes, lanes);
    }
    const std::string owner = binder.next();
    const Buffer memory = Buffer::allocate(text(name, ", the stacks of ", owner).c_str(), device, lanes, bytes, false);
    binder.own(owner, memory, true);
    binder.brackets.push_back({[name, holders](cpu::detail::Team& team, const Samples& covered, bool /*after*/) {
                                   requireHolders(name, team, covered, holders);
                               },
                               [](const GpuCall&, bool /*after*/) {}});
    return {memory.memory.get(), holders};
}

}  // namespace eagle::detail
