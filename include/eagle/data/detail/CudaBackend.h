// A GPU behind a Device: work is queued on one stream, and the host waits only where it is to see the results.
#pragma once

#include <eagle/cuda/detail/RelaxedCapture.h>
#include <eagle/data/detail/Backend.h>
#include <eagle/data/detail/CudaMemory.h>
#include <eagle/data/detail/FaultLog.h>
#include <eagle/data/detail/GpuScope.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <mutex>
#include <optional>
#include <set>

namespace eagle::detail {

template <class = void> class CudaBackend final : public Backend {
    using StreamRef = cuda::detail::StreamRef;

public:
    /// The one back end of that GPU and stream, for as long as anything uses it. With no stream it makes its own.
    static std::shared_ptr<Backend> open(int gpu, std::optional<cudaStream_t> stream) {
        int count = 0;
        cuda::detail::check(cudaGetDeviceCount(&count), opening);
        if (gpu < 0 || gpu >= std::min(count, mostGpus))
            fail(opening, "there is no GPU ", gpu, "; this machine has ", count);

        static std::mutex mutex;
        static std::map<std::pair<int, const void*>, std::weak_ptr<Backend>> known;
        const std::lock_guard lock(mutex);
        std::erase_if(known, [](const auto& entry) { return entry.second.expired(); });
        std::weak_ptr<Backend>& wanted = known[{gpu, stream ? StreamRef(*stream).identity() : nullptr}];
        std::shared_ptr<Backend> backend = wanted.lock();
        if (!backend) {
            const GpuScope scope(gpu);
            cuda::detail::check(cudaInitDevice(gpu, 0, 0), opening);  // the scope does not say if the GPU is refused
            backend.reset(new CudaBackend(gpu, stream), [gpu](const CudaBackend* closing) {
                const GpuScope closingScope(gpu);
                delete closing;
            });
            wanted = known[{gpu, StreamRef(backend->stream()).identity()}] = backend;
        }
        return backend;
    }

    ~CudaBackend() override {
        for (const FaultPage& page : faultPages_) memory_.free(page.taken, slotsInPage * sizeof(int));
        memory_.close();
        // Nobody waited for these, and a destructor cannot throw.
        for (const FaultError& error : faults_.unheard()) std::fprintf(stderr, "%s\n", error.what());
    }

    cudaStream_t stream() const override { return stream_; }
    int gpu() const override { return gpu_; }
    std::string description() const override { return description_; }
    std::size_t capacity() const override { return capacity_; }

    std::shared_ptr<void> allocate(const char* operation, std::size_t bytes, bool zeroed) override {
        const GpuScope scope = enter(operation);
        cuda::detail::releaseRetired();
        void* memory = memory_.allocate(operation, bytes, zeroed, stream_);
        if (memory == nullptr) return nullptr;
        return {memory, [self = std::static_pointer_cast<CudaBackend>(shared_from_this()), bytes](void* unused) {
                    const GpuScope freeing(self->gpu_);
                    self->faults_.forget(unused, bytes);
                    self->memory_.free(unused, bytes);
                }};
    }

    bool reaches(const void* address) const override {
        const GpuScope scope(gpu_);
        const cudaPointerAttributes where = locate("Array::borrow", address);
        return where.type != cudaMemoryTypeUnregistered && where.devicePointer == address;
    }

    /// The driver is asked, since it needs no scope, and Python asks for each array of each call.
    bool hostSees(const void* address) const override {
        unsigned type = 0;
        unsigned managed = 0;
        CUpointer_attribute which[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
        void* values[] = {&type, &managed};
        const cudaError_t status =
            cuda::detail::Driver::get().getPointerAttributes(2U, which, values, reinterpret_cast<CUdeviceptr>(address));
        return status != cudaSuccess || type != CU_MEMORYTYPE_DEVICE || managed != 0;
    }

    std::shared_ptr<void> share(const char* operation, void* pages, std::size_t bytes) override {
        const GpuScope scope(gpu_);
        check(cudaHostRegister(pages, bytes, cudaHostRegisterPortable | cudaHostRegisterMapped), operation);
        std::shared_ptr<void> registration(pages, [gpu = gpu_](void* registered) {
            const GpuScope releasing(gpu);
            cuda::detail::ignore(cudaHostUnregister(registered));
        });
        void* onGpu = nullptr;
        check(cudaHostGetDevicePointer(&onGpu, pages, 0), operation);
        return {registration, onGpu};
    }

    std::shared_ptr<const FaultSlot> faultSlot(bool recorded) override {
        return faults_.slotFor(recorded, [this] { return newFaultSlots(); });
    }

    void answerFor(const Operation& operation) override { faults_.answerFor(operation); }
    bool hasFault() override { return faults_.hasFault(); }

    void upload(const char* operation, void* to, const void* from, std::size_t bytes) override {
        const GpuScope scope = enter(operation);
        refuseCapture(operation);
        if (bytes == 0) return;
        check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), operation);
        memory_.noteWork(stream_);
        // CUDA has staged ordinary memory by now, but reads pinned memory only when the copy's turn comes.
        if (locate(operation, from).type != cudaMemoryTypeUnregistered || hostSees(to)) {
            check(cudaStreamSynchronize(stream_), operation);
        }
    }

    void download(const char* operation, void* to, const void* from, std::size_t bytes) override {
        const GpuScope scope = enter(operation);
        refuseCapture(operation);
        if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_), operation);
        wait(operation, from, bytes);
    }

    void run(const Operation& operation) override {
        const GpuScope scope = enter(operation.name);
        // This comes first, since it throws where work on the legacy stream would spoil another stream's capture.
        cudaGraph_t graph = cuda::detail::capturedGraphOf(stream_);
        if (operation.faults) answerFor(operation);
        operation.onGpu({stream_, operation.samples});
        operation.noteStart(operation.samples.length);
        if (graph != nullptr) {
            cuda::detail::keepAlive(graph, std::make_shared<Operation>(operation));
            return;
        }
        memory_.noteWork(stream_);
        for (const auto& memory : operation.sharedWithHost) holdUntilWait(memory);
        if (operation.faults) holdUntilWait(operation.faults);
        if (std::ranges::any_of(operation.keptAlive, SeenByHost::marks))
            check(cudaStreamSynchronize(stream_), operation.name);
    }

    /// Waits for the work so far without using the stream, which may be captured meanwhile, or be the legacy one, whose
    /// use spoils the capture of any blocking stream. It reports no fault, and any thread may call it.
    void awaitFromAside() {
        const GpuScope scope(gpu_);
        memory_.awaitWork();
    }

    void holdUntilWait(const std::shared_ptr<const void>& memory) override {
        const std::lock_guard lock(mutex_);
        sharedWithHost_.insert(memory);
    }

    void synchronize(const char* operation) override {
        const GpuScope scope = enter(operation);
        refuseCapture(operation);
        wait(operation, nullptr, 0);
    }

private:
    static constexpr const char* opening = "Device::cuda";
    static constexpr auto check = cuda::detail::check;

    static constexpr std::size_t slotsInPage = 64;

    struct FaultPage {
        cuda::detail::Owned<Fault*, cudaFreeHost> records;
        int* taken;
    };

    CudaBackend(int gpu, std::optional<cudaStream_t> stream)
        : gpu_(gpu),
          ownStream_(stream ? cuda::Stream(nullptr) : cuda::Stream()),
          stream_(StreamRef(stream.value_or(ownStream_.cuda())).get()),
          identity_(StreamRef(stream_).identity()),
          memory_(opening, gpu) {
        cudaDeviceProp properties{};
        check(cudaGetDeviceProperties(&properties, gpu), opening);
        description_ = text("cuda:", gpu, " (", properties.name, stream ? ", on the caller's stream)" : ")");
        capacity_ = properties.totalGlobalMem;
        faults_.slotFor(true, [this] { return newFaultSlots(); });  // now, since pinning memory may wait for the GPU
    }

    std::vector<FaultSlot> newFaultSlots() {
        const GpuScope scope = enter(opening);
        const cuda::detail::RelaxedCapture relaxed;
        void* pinned = nullptr;
        check(cudaHostAlloc(&pinned, slotsInPage * sizeof(Fault), cudaHostAllocMapped), opening);
        FaultPage page{};
        page.records.reset(static_cast<Fault*>(pinned));
        page.taken = static_cast<int*>(memory_.allocate(opening, slotsInPage * sizeof(int), true, stream_));
        if (page.taken == nullptr) check(cudaErrorMemoryAllocation, opening);
        std::vector<FaultSlot> slots(slotsInPage);
        for (std::size_t k = 0; k < slotsInPage; ++k) slots[k] = {page.taken + k, new (page.records.get() + k) Fault{}};
        faultPages_.push_back(std::move(page));
        return slots;
    }

    /// The caller has queued a read of these bytes.
    void wait(const char* operation, const void* read, std::size_t bytes) {
        std::unique_lock lock(mutex_);
        const auto releasedAfterWaiting = std::exchange(sharedWithHost_, {});
        lock.unlock();
        cuda::detail::drain(stream_, operation);

        // Faults come first, since each refers to its operation's name, which is released here.
        const std::optional<FaultError> error = faults_.afterWait(read, bytes, [&](const FaultSlot& slot) {
            check(cudaMemsetAsync(slot.taken, 0, sizeof(int), stream_), operation);
            memory_.noteWork(stream_);
        });
        if (error) throw FaultError(*error);
        cuda::detail::rethrowFailureOf(stream_);
    }

    static cudaPointerAttributes locate(const char* operation, const void* address) {
        cudaPointerAttributes where{};
        check(cudaPointerGetAttributes(&where, address), operation);
        return where;
    }

    /// Stream 0 is another stream on each thread, and the work on one is not ordered with that on the next.
    GpuScope enter(const char* operation) const {
        if (StreamRef(stream_).identity() != identity_) {
            fail(operation, description_,
                 " is on the default stream of the thread that made it; to share a device among threads, give it a "
                 "real stream or none");
        }
        return GpuScope(gpu_);
    }

    void refuseCapture(const char* operation) const {
        if (cuda::detail::capturedGraphOf(stream_) != nullptr) {
            fail(operation, "the stream of ", description_,
                 " is being captured; call this before or after the capture");
        }
    }

    int gpu_;
    cuda::Stream ownStream_;
    cudaStream_t stream_;
    const void* identity_;
    CudaMemory memory_;
    std::string description_;
    std::size_t capacity_ = 0;
    std::vector<FaultPage> faultPages_;  // it grows under the lock of faults_
    FaultLog<> faults_;
    std::mutex mutex_;
    std::set<std::shared_ptr<const void>> sharedWithHost_;  // held until the next wait
};

}  // namespace eagle::detail
