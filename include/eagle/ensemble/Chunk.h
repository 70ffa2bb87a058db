// The part of an ensemble that is on the device.
#pragma once

#include <eagle/ensemble/Handles.h>
#include <eagle/ensemble/detail/DeviceChunk.h>
#include <eagle/random/Random.h>
#include <eagle/records/Records.h>
#include <eagle/run/Progress.h>

namespace eagle::inline EAGLE_ABI {

/// The samples of an Ensemble that are on the device. It is valid while the function that received it runs. Give it to
/// calls as their target: sampleIndex and a Tally's batches then go by the index in the whole ensemble.
///
/// From the second chunk on, a call on the device is refused if it would count the chunk's samples from 0: by a Random
/// whose first sample is 0, or by sampleIndex or a Tally over as many samples as the chunk has. A pipeline keeps the
/// indices with which it was recorded, so a launch refuses one that uses sampleIndex or a Tally. It also refuses one
/// whose Random starts at another sample: first call `random.reseed(seed, stream, chunk.firstSample())`.
class Chunk {
public:
    /// It cannot be copied, since it lasts only for its call of the function.
    Chunk(const Chunk&) = delete;
    Chunk& operator=(const Chunk&) = delete;

    /// The index of the chunk's first sample in the whole ensemble.
    std::uint64_t firstSample() const { return chunk_.samples().first; }

    /// How many samples the chunk has.
    std::size_t size() const { return chunk_.samples().count; }

    /// The device on which the chunk runs.
    const Device& device() const { return chunk_.device(); }

    /// Lets the chunk be the target of a call.
    operator Target() const { return chunk_.target(); }

    /// For a run's options. It is cancelled when any rank fails, so that the others need not finish a long chunk.
    /// Cancelling it ends the whole run with an error.
    const Progress& progress() const { return progress_; }

    /// A new column of zeros.
    template <class T> Array<T> array() const { return {device(), size()}; }

    /// The streams that these samples have in a Random, or a XoshiroRandom, of the whole ensemble.
    template <class Streams = Random> Streams random(std::uint64_t seed, std::uint64_t stream = 0) const {
        return {device(), size(), seed, stream, firstSample()};
    }

    /// The chunk's part of an Input. Throws if that is from another Ensemble.
    template <class T> Array<T> load(const Input<T>& input) const {
        checkOwner("Chunk::load", input.ref_);
        const detail::Buffer column = chunk_.allocate(sizeof(T));
        chunk_.load(input.ref_.block, column);
        return detail::Handles::wrap<Array<T>>(column);
    }

    /// Gives an Output the values that the array has after the calls so far. Each chunk must do that once for each
    /// Output. Throws on a second time, for an Output of another Ensemble, and for an array of another length or
    /// device.
    template <class T> void store(const Output<T>& output, const Array<T>& array) const {
        checkResult("Chunk::store", output.ref_, detail::Handles::buffer(array));
        chunk_.store(output.ref_.block, detail::Handles::buffer(array));
    }

    /// The same for each RecordsOutput, with Records that were made for size() samples. It waits for the calls so far.
    template <class T> void store(const RecordsOutput<T>& output, const Records<T>& records) const {
        detail::Buffer starts = detail::Handles::buffer(records.offsets());
        --starts.length;
        checkResult("Chunk::store", output.ref_, starts);
        const auto [values, offsets] = records.download();
        const auto block = detail::Block::unset(starts.bytes + values.size() * sizeof(T));
        std::memcpy(block.data(), offsets.data(), starts.bytes);
        for (std::byte* next = block.data() + starts.bytes; const T value : values) {
            std::memcpy(std::exchange(next, next + sizeof(T)), &value, sizeof(T));
        }
        chunk_.put(output.ref_.block, block);
    }

    /// The same for each Total.
    template <class Operator, class T> void reduce(const Total<Operator, T>& total, const Array<T>& array) const {
        checkResult("Chunk::reduce", total.ref_, detail::Handles::buffer(array));
        chunk_.store(total.ref_.block, total.state_->merger.reduce(array));
    }

private:
    friend class Ensemble;

    Chunk(const void* ensemble, detail::DeviceChunk& chunk, const Progress& progress)
        : ensemble_(ensemble), chunk_(chunk), progress_(progress) {}

    void checkOwner(const char* operation, const detail::BlockRef& ref) const {
        if (ref.ensemble.lock().get() != ensemble_) detail::fail(operation, "the handle is from another Ensemble");
    }

    void checkResult(const char* operation, const detail::BlockRef& ref, const detail::Buffer& array) const {
        checkOwner(operation, ref);
        if (chunk_.hasStored(ref.block)) detail::fail(operation, "this chunk has given that result already");
        if (array.length != size()) {
            detail::fail(operation, "the array has ", array.length, " samples, but the chunk has ", size());
        }
        if (array.device != device()) {
            detail::fail(operation, "the array is on ", array.device.description(), ", while the chunk runs on ",
                         device().description());
        }
    }

    const void* ensemble_;
    detail::DeviceChunk& chunk_;
    const Progress& progress_;
};

}  // namespace eagle::inline EAGLE_ABI
