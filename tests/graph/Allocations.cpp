// Replaces operator new with one that counts.
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

#include "Allocations.h"

namespace {

std::atomic<std::size_t> count = 0;

void* allocate(std::size_t bytes, std::size_t alignment = alignof(std::max_align_t)) {
    ++count;
    return std::aligned_alloc(alignment, (bytes / alignment + 1) * alignment);
}

void* orThrow(void* memory) { return memory != nullptr ? memory : throw std::bad_alloc(); }

}  // namespace

std::size_t support::allocations() { return count; }

void* operator new(std::size_t bytes) { return orThrow(allocate(bytes)); }
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept { return allocate(bytes); }
void* operator new(std::size_t bytes, std::align_val_t to) {
    return orThrow(allocate(bytes, static_cast<std::size_t>(to)));
}
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { std::free(memory); }
