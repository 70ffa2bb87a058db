// An operation that sets a buffer to zero. It needs no kernel, so any compiler can queue it on a GPU.
#pragma once

#include <eagle/data/detail/Binder.h>

#include <cstring>

namespace eagle::detail {

/// Errors call the operation `name`, and the buffer `owner`.
inline void setToZero(const char* name, const Target& target, const char* owner, const Buffer& buffer,
                      Operation::Note onStart = nullptr) {
    Binder binder(name, target);
    if (onStart) binder.operation.onStart.push_back(std::move(onStart));
    binder.own(owner, buffer, true);
    auto* const memory = static_cast<std::byte*>(buffer.memory.get());
    const std::size_t bytes = buffer.bytes;
    binder.operation.onCpu = [memory, bytes](cpu::detail::Team& team, const Samples&) {
        constexpr std::size_t chunk = 1 << 18;
        team.forEachChunk({0, bytes}, chunk,
                          [memory](cpu::detail::Range part) { std::memset(memory + part.begin, 0, part.size()); });
    };
#if EAGLE_CUDA
    binder.operation.onGpu = [name, memory, bytes](const GpuCall& call) {
        if (bytes > 0) cuda::detail::check(cudaMemsetAsync(memory, 0, bytes, call.stream), name);
    };
#endif
    binder.submit();
}

}  // namespace eagle::detail
