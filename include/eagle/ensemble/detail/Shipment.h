// One chunk's way onto a device and back. A GPU copies on a second stream, while it works on a neighbouring chunk.
#pragma once

#include <eagle/data/Target.h>
#include <eagle/data/detail/Buffer.h>
#include <eagle/data/detail/OnGpu.h>
#include <eagle/ensemble/detail/Parcel.h>

namespace eagle::detail {

/// A device, and beside it the one that talks to the host. A CPU is both.
class Dock {
public:
    explicit Dock(const Device& working) : device(working), side(working) {
#if EAGLE_CUDA
        if (!device.isCuda()) return;
        const int gpu = backendOf(device).gpu();
        cuda::detail::check(cudaSetDevice(gpu), "Ensemble");  // for good: the thread has no other work
        side = Device::cuda(gpu, stream_.emplace().cuda());
#endif
    }

private:
#if EAGLE_CUDA
    std::optional<cuda::Stream> stream_;
#endif

public:
    Device device;
    Device side;
};

class Shipment {
public:
    using Convert = std::function<Block(const Block&)>;

    Shipment(const Dock& dock, Parcel task) : dock_(dock), task_(std::move(task)) {}

    const Device& device() const { return dock_.device; }
    Stretch samples() const { return task_.samples; }

    /// The device, for calls that go by indices in the whole ensemble.
    Target target() const { return Handles::wrap<Target>(Destination{device(), nullptr, {}, samples().first}); }

    bool hasBlock(std::size_t block) const { return task_.blocks.at(block).size > 0; }

    /// Memory for a column of the chunk.
    Buffer allocate(std::size_t elementBytes, bool zeroed = false) const {
        return Buffer::allocate(operation, device(), samples().count, elementBytes, zeroed);
    }

    /// Copies one of the task's blocks, in order with the device's other work.
    void load(std::size_t block, const Buffer& to) {
        const Buffer first = device().isCuda() ? staged_.emplace_back(twinOf(to, dock_.side)) : to;
        backendOf(dock_.side).upload(operation, first.memory.get(), task_.blocks.at(block).data(), to.bytes);
        dock_.side.synchronize();
        if (device().isCuda()) copy(first, to);
    }

    /// Makes what the buffer holds at this point of the device's work into one of the result's blocks.
    void store(std::size_t block, const Buffer& buffer, Convert convert = nullptr) {
        if (block >= stored_.size()) stored_.resize(block + 1);
        Stored& stored = stored_[block];
        stored.convert = std::move(convert);
        stored.block = Block::unset(buffer.bytes);
        if (device().isCuda()) {
            const Buffer twin = twinOf(buffer, device());
            copy(buffer, twin);
            stored.waiting = twin.memory;
        } else {
            backendOf(device()).download(operation, stored.block.data(), buffer.memory.get(), buffer.bytes);
        }
    }

    bool hasStored(std::size_t block) const { return block < stored_.size() && stored_[block].block.memory; }

    /// The chunk's work has all been queued.
    void seal() {
        task_.blocks.clear();
#if EAGLE_CUDA
        if (device().isCuda()) end_.emplace(cudaEventDisableTiming | cudaEventBlockingSync).record(device().stream());
#endif
    }

    /// Waits for this chunk alone, unless no other follows it on the device. Throws if its work failed.
    Parcel unload(bool isLast) {
#if EAGLE_CUDA
        if (end_) {
            end_->synchronize();
            cuda::detail::rethrowFailureOf(device().stream());
        }
#endif
        if (isLast || backendOf(device()).hasFault()) device().synchronize();
        Parcel result{Parcel::Kind::Chunk, samples()};
        for (const auto& [block, waiting, convert] : stored_) {
            if (waiting) backendOf(dock_.side).download(operation, block.data(), waiting.get(), block.size);
            result.blocks.push_back(convert ? convert(block) : block);
        }
        return result;
    }

private:
    static constexpr const char* operation = "running a chunk";

    struct Stored {
        Block block;
        std::shared_ptr<void> waiting;  // on a GPU
        Convert convert;
    };

    /// Only such a twin is touched by both streams, so a caller may do as it likes with its own arrays.
    static Buffer twinOf(const Buffer& buffer, const Device& device) {
        return Buffer::allocate(operation, device, buffer.length, buffer.bytes / buffer.length, false);
    }

    void copy(const Buffer& from, const Buffer& to) const {
        copyOnGpu(operation, device(), to.memory.get(), from.memory.get(), from.bytes);
    }

    const Dock& dock_;
    Parcel task_;
    std::vector<Buffer> staged_;
    std::vector<Stored> stored_;
#if EAGLE_CUDA
    std::optional<cuda::Event> end_;
#endif
};

}  // namespace eagle::detail
