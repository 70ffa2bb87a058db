// How many samples the next chunk has. Each is a node of the reduction tree, so no result depends on the choice.
#pragma once

#include <eagle/ensemble/detail/Dealer.h>

#include <bit>

namespace eagle::command {

/// Large chunks waste the least on their last, longest samples. But ranks must start and end together, and a kill loses
/// the chunks under way. So each is then at most a share of what is done, and for ranks also of what is left.
struct Sizes {
    std::uint64_t least;
    std::uint64_t most;
    std::uint64_t shares;  ///< 0 for no such limit
    bool tapers;
    std::size_t mostText = 0;  ///< the bytes that pass through, which may end a chunk early

    /// `room` is the distance to a chunk that exists already.
    std::uint64_t at(std::uint64_t position, std::optional<double> total, std::uint64_t room) const {
        std::uint64_t wanted = shares > 0 ? position / shares : most;
        if (tapers && total && shares > 0) {
            const double left = std::max(*total - static_cast<double>(position), 0.0);
            wanted = std::min(wanted, static_cast<std::uint64_t>(left / static_cast<double>(shares)));
        }
        const std::uint64_t aligned = position > 0 ? position & -position : UINT64_MAX;
        return std::bit_floor(std::min({std::max(wanted, least), most, aligned, room}));
    }
};

/// What a chunk takes.
struct Footprint {
    std::size_t onDevice;  ///< bytes a sample
    std::size_t onHost;    ///< the same on the first rank; 0 if there is no table
    std::size_t tallies;   ///< bytes a chunk
};

/// For a chunk's columns. Ranks may share a GPU, and each holds two chunks there.
inline std::size_t memoryFor([[maybe_unused]] const Device& device, [[maybe_unused]] int ranksOnNode) {
#if EAGLE_CUDA
    if (device.isCuda()) {
        const detail::GpuScope scope(detail::backendOf(device).gpu());
        std::size_t free = 0;
        std::size_t all = 0;
        cuda::detail::check(cudaMemGetInfo(&free, &all), "run");
        return free / 8 / ((ranksOnNode - 1) / detail::ThisFile::gpuCount() + 1);
    }
#endif
    return std::size_t{96} << 20;
}

inline Sizes sizesFor(const Device& device, const detail::Post& post, const Footprint& takes,
                      std::optional<std::uint64_t> asked, bool hasCheckpoint) {
    // On an H100, 2^26 cheap samples take 30 ms, which leaves time to store each chunk.
    const std::uint64_t usual = device.isCuda() ? 1 << 26 : 1 << 20;
    const std::size_t onHost = detail::Dealer::mostWaitingBytes / detail::Worker::slotsOn(device) / post.size;
    const std::uint64_t fitting = std::min({usual, memoryFor(device, post.ranksOnNode) / takes.onDevice,
                                            takes.onHost > 0 ? onHost / takes.onHost : usual});

    // Enough to refill each of the device's lanes a few times, and to outweigh moving the tallies.
    const int threads =
        detail::backendOf(device).threads() > 0 ? detail::backendOf(device).threads() : cpu::detail::defaultThreads();
    const std::uint64_t least = std::max<std::uint64_t>(device.isCuda() ? 1 << 18 : 256 * threads, takes.tallies / 32);

    const std::uint64_t shares = std::max(post.size > 1 ? 4 * post.size : 0, hasCheckpoint ? 16 : 0);
    return {least, asked.value_or(std::max<std::uint64_t>(fitting, 1)), shares, post.size > 1, onHost / 4 + 1};
}

}  // namespace eagle::command
