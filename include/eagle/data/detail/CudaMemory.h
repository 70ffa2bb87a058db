// GPU memory that is allocated and freed in order with a stream's work, without making the host wait.
#pragma once

#include <eagle/cuda/detail/Check.h>
#include <eagle/cuda/detail/KeepAlive.h>
#include <eagle/cuda/detail/RelaxedCapture.h>

#include <atomic>
#include <memory>

namespace eagle::detail {

/// Makes a GPU current for a scope, in which the calls made do not disturb a capture that is under way.
class GpuScope {
public:
    explicit GpuScope(int gpu) noexcept : gpu_(gpu) {
        cuda::detail::ignore(cudaGetDevice(&before_));
        cuda::detail::ignore(cudaSetDevice(gpu));
    }
    GpuScope(const GpuScope&) = delete;
    GpuScope& operator=(const GpuScope&) = delete;
    ~GpuScope() {
        if (before_ != gpu_) cuda::detail::ignore(cudaSetDevice(before_));
    }

private:
    cuda::detail::RelaxedCapture relaxed_;
    int gpu_;
    int before_ = 0;
};

template <auto Destroy> struct CudaDeleter {
    template <class T> void operator()(T* handle) const { cuda::detail::ignore(Destroy(handle)); }
};

template <class Handle, auto Destroy>
using CudaOwner = std::unique_ptr<std::remove_pointer_t<Handle>, CudaDeleter<Destroy>>;

inline CudaOwner<cudaStream_t, cudaStreamDestroy> makeStream(const char* operation) {
    cudaStream_t stream = nullptr;
    cuda::detail::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), operation);
    return CudaOwner<cudaStream_t, cudaStreamDestroy>(stream);
}

/// Frees go to a side stream, behind the last work noted, so they are safe while the working stream is being captured
/// and after its owner has destroyed it. Every call needs the GPU to be current.
class CudaMemory {
public:
    CudaMemory(const char* operation, int gpu) : side_(makeStream(operation)) {
        cudaEvent_t event = nullptr;
        cuda::detail::check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), operation);
        lastWork_.reset(event);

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
        if (capturing) stream = side_.get();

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
            noteWork(operation, stream);
        }
        return memory;
    }

    void free(void* memory, std::size_t bytes) noexcept {
        cuda::detail::ignore(cudaStreamWaitEvent(side_.get(), lastWork_.get()));
        cuda::detail::ignore(cudaFreeAsync(memory, side_.get()));
        inUse_ -= bytes;
        if (bytes >= notable) setReserve();
    }

    /// Later frees wait for what has been queued on the stream so far.
    void noteWork(const char* operation, cudaStream_t stream) {
        cuda::detail::check(cudaEventRecord(lastWork_.get(), stream), operation);
    }

    void waitForNotedWork() noexcept {
        cuda::detail::ignore(cudaEventSynchronize(lastWork_.get()));
        cuda::detail::ignore(cudaStreamSynchronize(side_.get()));
    }

private:
    // Freed memory that the pool keeps, so that a run's results need not be mapped anew each time.
    static constexpr std::size_t reserve = std::size_t{256} << 20;
    static constexpr std::size_t notable = std::size_t{1} << 20;

    void setReserve() noexcept {
        std::uint64_t threshold = inUse_ + reserve;
        cuda::detail::ignore(cudaMemPoolSetAttribute(pool_.get(), cudaMemPoolAttrReleaseThreshold, &threshold));
    }

    CudaOwner<cudaStream_t, cudaStreamDestroy> side_;
    CudaOwner<cudaEvent_t, cudaEventDestroy> lastWork_;
    CudaOwner<cudaMemPool_t, cudaMemPoolDestroy> pool_;
    std::atomic<std::size_t> inUse_ = 0;
};

}  // namespace eagle::detail
