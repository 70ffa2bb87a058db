// What passes between the threads and the ranks of a run in chunks.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace eagle::detail {

/// Bytes in host memory. Copies share them.
struct Block {
    std::shared_ptr<std::byte[]> memory;
    std::size_t size = 0;

    static Block unset(std::size_t size) { return {std::shared_ptr<std::byte[]>(new std::byte[size]), size}; }

    /// A copy of the elements of a string, a vector or the like.
    template <class Elements> static Block of(const Elements& elements) {
        const auto bytes = std::as_bytes(std::span(elements));
        const Block block = unset(bytes.size());
        if (!bytes.empty()) std::memcpy(block.data(), bytes.data(), bytes.size());
        return block;
    }

    std::byte* data() const { return memory.get(); }
    std::string_view text() const { return {reinterpret_cast<const char*>(data()), size}; }
    template <class T> std::span<T> as() const { return {reinterpret_cast<T*>(data()), size / sizeof(T)}; }
};

using Blocks = std::vector<Block>;

/// Consecutive samples of an ensemble.
struct SampleRange {
    std::uint64_t first = 0;
    std::uint64_t count = 0;

    std::uint64_t end() const { return first + count; }
};

struct Message {
    enum class Kind : std::uint8_t {
        Chunk,    // to be run, on its way from the first rank; finished, on its way back
        Stop,     // no more chunks will come, and those at hand are not wanted
        Report,   // a rank's last word in a Collective, or the first rank's answer
        Failure,  // the same, with where it happened and the message
    };

    Kind kind = Kind::Chunk;
    SampleRange samples{};
    Blocks blocks{};
    int sender = 0;
};

}  // namespace eagle::detail
