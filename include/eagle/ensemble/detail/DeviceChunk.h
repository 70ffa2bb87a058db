// One chunk's way onto a device and back. A GPU copies on a second stream, while it works on a neighbouring chunk.
#pragma once

#include <eagle/data/Target.h>
#include <eagle/data/detail/Buffer.h>
#include <eagle/data/detail/OnGpu.h>
#include <eagle/ensemble/detail/Message.h>

namespace eagle::detail {

/// A device, and beside it the one that talks to the host. A CPU is both.
class Staging {
public:
    explicit Staging(const Device& working) : device(working), copier(working) {
#if EAGLE_CUDA
        if (!device.isCuda()) return;
        const int gpu = backendOf(device).gpu();
        cuda::detail::check(cudaSetDevice(gpu), "Ensemble");  // for good: the thread has no other work
        copier = Device::cuda(gpu, stream_.emplace().cuda());
#endif
    }

private:
#if EAGLE_CUDA
    std::optional<cuda::Stream> stream_;
#endif

public:
    Device device;
    Device copier;
};

class DeviceChunk {
public:
    using Convert = std::function<Block(const Block&)>;

    DeviceChunk(const Staging& staging, Message input) : staging_(staging), input_(std::move(input)) {}

    const Device& device() const { return staging_.device; }
    SampleRange samples() const { return input_.samples; }

    /// The device, for calls that go by indices in the whole ensemble.
    Target target() const { return Handles::wrap<Target>(Destination{device(), nullptr, {}, samples().first}); }

    bool hasBlock(std::size_t block) const { return input_.blocks.at(block).size > 0; }

    /// Memory for a column of the chunk.
    Buffer allocate(std::size_t elementBytes, bool zeroed = false) const {
        return Buffer::allocate(operation, device(), samples().count, elementBytes, zeroed);
    }

    /// Copies one of the input's blocks, in order with the device's other work.
    void load(std::size_t block, const Buffer& to) {
        const Buffer first = device().isCuda() ? staged_.emplace_back(twinOf(to, staging_.copier)) : to;
        backendOf(staging_.copier).upload(operation, first.memory.get(), input_.blocks.at(block).data(), to.bytes);
        staging_.copier.synchronize();
        if (device().isCuda()) copy(first, to);
    }

    /// Makes what the buffer holds at this point of the device's work into one of the result's blocks.
    void store(std::size_t block, const Buffer& buffer, Convert convert = nullptr) {
        Stored& stored = storedAt(block);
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

    /// The same for the block after the last.
    void append(const Buffer& buffer, Convert convert = nullptr) { store(stored_.size(), buffer, std::move(convert)); }

    /// The same for bytes that the host has.
    void put(std::size_t block, const Block& bytes) { storedAt(block).block = bytes; }
    void append(const Block& bytes) { put(stored_.size(), bytes); }

    bool hasStored(std::size_t block) const { return block < stored_.size() && stored_[block].block.memory; }

    /// The chunk's work has all been queued.
    void seal() {
        input_.blocks.clear();
#if EAGLE_CUDA
        if (device().isCuda()) end_.emplace(cudaEventDisableTiming | cudaEventBlockingSync).record(device().stream());
#endif
    }

    /// Waits for this chunk alone, unless no other follows it on the device. Throws if its work failed.
    Message unload(bool isLast) {
#if EAGLE_CUDA
        if (end_) {
            end_->synchronize();
            cuda::detail::rethrowFailureOf(device().stream());
        }
#endif
        if (isLast || backendOf(device()).hasFault()) device().synchronize();
        Message result{Message::Kind::Chunk, samples()};
        for (const auto& [block, waiting, convert] : stored_) {
            if (waiting) backendOf(staging_.copier).download(operation, block.data(), waiting.get(), block.size);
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

    Stored& storedAt(std::size_t block) {
        if (block >= stored_.size()) stored_.resize(block + 1);
        return stored_[block];
    }

    /// Only such a twin is touched by both streams, so a caller may do as it likes with its own arrays.
    static Buffer twinOf(const Buffer& buffer, const Device& device) {
        return Buffer::allocate(operation, device, buffer.length, buffer.bytes / buffer.length, false);
    }

    void copy(const Buffer& from, const Buffer& to) const {
        copyOnGpu(operation, device(), to.memory.get(), from.memory.get(), from.bytes);
    }

    const Staging& staging_;
    Message input_;
    std::vector<Buffer> staged_;
    std::vector<Stored> stored_;
#if EAGLE_CUDA
    std::optional<cuda::Event> end_;
#endif
};

}  // namespace eagle::detail
