// Lets a kernel's blocks hand values to later blocks, in memory that is zeroed once and never cleared again.
// A block may wait only for blocks of a lower index: the GPU has started those, so they will finish.
#pragma once

#include <aether/detail/Isa.h>
#include <eagle/core/Config.h>

namespace eagle::detail::inline EAGLE_ABI {

/// The first word counts the launches. Each other word has four bytes of a value and the number of the launch that
/// posted it. The two arrive together, so no fence is needed.
template <class T> class LookBack {
public:
    static constexpr stl::size_t wordsEach = (sizeof(T) + 3) / 4;

    EAGLE_HD static constexpr stl::size_t wordsFor(stl::size_t slots) { return 1 + slots * wordsEach; }

#ifdef __CUDACC__
    /// Every thread of a block makes its LookBack before the block first posts.
    __device__ explicit LookBack(stl::uint64_t* words)
        : words_(words), launch_(static_cast<stl::uint32_t>(*words_) + 1) {}

    __device__ void post(stl::size_t slot, const T& value) const {
        stl::uint32_t parts[wordsEach] = {};
        memcpy(parts, &value, sizeof(T));
        EAGLE_UNROLL
        for (stl::size_t k = 0; k < wordsEach; ++k) {
            words_[wordsFor(slot) + k] = stl::uint64_t{launch_} << 32 | parts[k];
        }
    }

    __device__ T await(stl::size_t slot) const {
        stl::uint32_t parts[wordsEach];
        for (bool posted = false; !posted;) {
            posted = true;
            EAGLE_UNROLL
            for (stl::size_t k = 0; k < wordsEach; ++k) {
                const stl::uint64_t word = words_[wordsFor(slot) + k];
                parts[k] = static_cast<stl::uint32_t>(word);
                posted &= word >> 32 == launch_;
            }
        }
        T value;
        memcpy(&value, parts, sizeof(T));
        return value;
    }

    /// One thread calls this, once it knows that every block has posted.
    __device__ void close() const { *words_ = launch_; }

private:
    volatile stl::uint64_t* words_;
    stl::uint32_t launch_;
#endif
};

}  // namespace eagle::detail::inline EAGLE_ABI
