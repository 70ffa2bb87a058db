// GPU memory that is allocated and freed in order with a stream's work, without making the host wait.
#pragma once

#include <eagle/cuda/stream/Stream.h>

#include <atomic>

namespace eagle::detail {

/// Frees go to a side stream, behind the last work noted, so they are safe while the working stream is being captured
/// and after its owner has destroyed it. Every call needs the GPU to be current.
class CudaMemory {
public:
    CudaMemory(const char* operation, int gpu) {
        cudaMemPoolProps properties{};
        properties.allocType = cudaMemAllocationTypePinned;
        properties.location = {cudaMemLocationTypeDevice, gpu};
        cudaMemPool_t pool = nullptr;
        cuda::detail::check(cudaMemPoolCreate(&pool, &properties), operation);
        pool_.reset(pool);
        setReserve();
    }

    /// Null when the GPU is full.
    void* allocate(const char* operation, std::size_t bytes, bool zeroed, cudaStream_t stream) {
        using cuda::detail::check;
        // A captured allocation would belong to the graph, and be made again on every replay.
        const bool capturing = cuda::detail::capturedGraphOf(stream) != nullptr;
        if (capturing) stream = side_.cuda();

        void* memory = nullptr;
        const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), stream);
        if (status == cudaErrorMemoryAllocation) {
            cuda::detail::ignore(status);
            return nullptr;
        }
        check(status, operation);
        inUse_ += bytes;
        if (bytes >= notable) setReserve();

        if (zeroed) check(cudaMemsetAsync(memory, 0, bytes, stream), operation);
        if (capturing) {
            check(cudaStreamSynchronize(stream), operation);
        } else {
            noteWork(stream);
        }
        return memory;
    }

    void free(void* memory, std::size_t bytes) noexcept {
        cuda::detail::ignore(cudaStreamWaitEvent(side_.cuda(), lastWork_.cuda()));
        cuda::detail::ignore(cudaFreeAsync(memory, side_.cuda()));
        inUse_ -= bytes;
        if (bytes >= notable) setReserve();
    }

    /// Later frees wait for what has been queued on the stream so far.
    void noteWork(cudaStream_t stream) { lastWork_.record(stream); }

    void waitForNotedWork() noexcept {
        cuda::detail::ignore(cudaEventSynchronize(lastWork_.cuda()));
        cuda::detail::ignore(cudaStreamSynchronize(side_.cuda()));
    }

private:
    // Freed memory that the pool keeps, so that a run's results need not be mapped anew each time.
    static constexpr std::size_t reserve = std::size_t{256} << 20;
    static constexpr std::size_t notable = std::size_t{1} << 20;

    void setReserve() noexcept {
        std::uint64_t threshold = inUse_ + reserve;
        cuda::detail::ignore(cudaMemPoolSetAttribute(pool_.get(), cudaMemPoolAttrReleaseThreshold, &threshold));
    }

    cuda::Stream side_;
    cuda::Event lastWork_{cudaEventDisableTiming};
    cuda::detail::Owned<cudaMemPool_t, cudaMemPoolDestroy> pool_;
    std::atomic<std::size_t> inUse_ = 0;
};

}  // namespace eagle::detail
