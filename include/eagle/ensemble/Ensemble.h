// Works through more samples than fit in memory, a chunk at a time, in one process or on many ranks.
#pragma once

#include <eagle/ensemble/Chunk.h>
#include <eagle/ensemble/detail/EnsembleWorkload.h>
#include <eagle/ensemble/detail/Members.h>

#include <iomanip>

namespace eagle::inline EAGLE_ABI {

/// Works through more samples than fit in memory, a chunk at a time. Declare what the chunks read and give, and then
/// `run`. Every rank makes the same calls. It is a cheap shared handle, for one thread at a time.
class Ensemble {
public:
    /// By default a chunk is a 64th of the samples, from 2^16 to 2^20 on a CPU and from 2^20 to 2^24 on a GPU, and
    /// holds at most 32 MB of inputs and outputs. Throws if `samples` looks like a negative number.
    Ensemble(const Device& device, std::uint64_t samples, const EnsembleOptions& options = {})
        : declared_(std::make_shared<detail::Declarations>(detail::Declarations{device, samples, options})) {
        if (samples > INT64_MAX) detail::fail("Ensemble", "there are ", samples, " samples; was the number negative?");
        declared_->identity.set("the instruction set and compiler",
                                device.isCuda() ? "a GPU's" : EAGLE_QUOTE(EAGLE_ABI));
    }

    /// `read(firstSample, values)` fills in a chunk's values. Only rank 0 calls it, in the order of the samples.
    template <class T> Input<T> input(std::function<void(std::uint64_t, std::span<T>)> read) const {
        declared_->declare("an input of ", described<T>());
        declared_->sampleBytes += sizeof(T);
        declared_->inputs.emplace_back([read = std::move(read)](detail::SampleRange samples) {
            const auto block = detail::Block::unset(samples.count * sizeof(T));
            // A checkpoint compares a struct's bytes, and `read` may leave its padding as it finds it.
            if constexpr (std::is_class_v<aether::detail::Component<T>>) std::memset(block.data(), 0, block.size);
            read(samples.first, block.as<T>());
            return transposed<T>(block, samples.count, components<T>);
        });
        return Input<T>({declared_, declared_->inputs.size() - 1});
    }

    /// The same from memory, such as a mapped file. Only that of rank 0 is used, and the run throws unless it has a
    /// value for every sample.
    template <class T> Input<T> input(std::span<const T> values) const {
        return input<T>([values, all = declared_->samples](std::uint64_t first, std::span<T> to) {
            checkLength("Ensemble::input", values.size(), all);
            std::copy_n(values.data() + first, to.size(), to.data());
        });
    }

    /// `write(firstSample, values)` is given a chunk's values. Only rank 0 calls it, in the order of the samples.
    template <class T> Output<T> output(std::function<void(std::uint64_t, std::span<const T>)> write) const {
        declared_->declare("an output of ", described<T>());
        declared_->sampleBytes += sizeof(T);
        declared_->results.push_back(
            {[write = std::move(write)](detail::SampleRange samples, const detail::Block& block) {
                write(samples.first, transposed<T>(block, components<T>, samples.count).template as<const T>());
            }});
        return Output<T>({declared_, declared_->results.size()});
    }

    /// The same into memory, which may be that of an input. Only that of rank 0 is used, and the run throws unless it
    /// has just one place for every sample.
    template <class T> Output<T> output(std::span<T> values) const {
        return output<T>([values, all = declared_->samples](std::uint64_t first, std::span<const T> from) {
            checkLength("Ensemble::output", values.size(), all);
            std::copy_n(from.data(), from.size(), values.data() + first);
        });
    }

    /// `write(firstSample, records)` is given a chunk's records, whose offsets start at 0. Only rank 0 calls it, in the
    /// order of the samples.
    template <class T> RecordsOutput<T> records(std::function<void(std::uint64_t, const HostRecords<T>&)> write) const {
        declared_->declare("records of ", described<T>());
        declared_->sampleBytes += sizeof(std::uint64_t);
        declared_->results.push_back(
            {[write = std::move(write)](detail::SampleRange samples, const detail::Block& block) {
                const auto offsets = block.as<const std::uint64_t>().first(samples.count + 1);
                HostRecords<T> records{{}, {offsets.begin(), offsets.end()}};
                records.values.reserve(offsets.back());
                for (std::size_t at = offsets.size_bytes(); at < block.size; at += sizeof(T)) {
                    T value;
                    std::memcpy(&value, block.data() + at, sizeof(T));
                    records.values.push_back(value);
                }
                write(samples.first, records);
            }});
        return RecordsOutput<T>({declared_, declared_->results.size()});
    }

    /// Into one set for all samples, which each run starts afresh. Only that of rank 0 is used.
    template <class T> RecordsOutput<T> records(HostRecords<T>& all) const {
        all = {{}, {0}};
        return records<T>([&all](std::uint64_t first, const HostRecords<T>& chunk) {
            if (first == 0) all = {{}, {0}};
            for (const std::uint64_t end : std::span(chunk.offsets).subspan(1))
                all.offsets.push_back(all.values.size() + end);
            all.values.insert(all.values.end(), chunk.values.begin(), chunk.values.end());
        });
    }

    /// A reduction of a column of T, with the bits that `reduce` would give for the whole column.
    template <class T, class Operator> Total<Operator, T> total(const Operator& op) const {
        using Result = detail::tree::ResultOf<Operator, T>;
        declared_->declare("a total of ", described<T>(), " into ", described<Result>(), " by ",
                           detail::spellingOf<Operator>(), detail::membersOf(op));
        const Total<Operator, T> total({declared_, declared_->results.size() + 1}, op);
        const auto state = total.state_;
        declared_->results.push_back(
            {[state](detail::SampleRange samples, const detail::Block& node) { state->merger.add(samples, node); },
             [state] { return detail::Block::of(std::array<Result, 1>{state->merger.finish()}); },
             [state](const detail::Block* result) {
                 state->merger.finish();  // a run that failed may have left some chunks there
                 state->value = result != nullptr ? std::optional(result->as<const Result>()[0]) : std::nullopt;
             }});
        return total;
    }

    /// A Tally that each run empties, and leaves with the deposits of all ranks on every rank.
    Tally tally(std::size_t bins, const TallyOptions& options = {}) const {
        declared_->declare("a tally of ", bins, " bins, ", options.batches, " batches and resolution ",
                           std::setprecision(17), options.resolution);
        return declared_->tallies.emplace_back(declared_->device, bins, options).tally;
    }

    /// The same with axes.
    Tally tally(const std::vector<Axis>& axes, const TallyOptions& options = {}) const {
        std::uint64_t hash = 0;
        for (const double x : detail::tableOf("Tally", axes))
            hash = (std::rotl(hash, 23) ^ std::bit_cast<std::uint64_t>(x)) * 0x9E3779B97F4A7C15;
        declared_->declare("a tally whose axes have the hash ", hash, ", ", options.batches, " batches and resolution ",
                           std::setprecision(17), options.resolution);
        return declared_->tallies.emplace_back(declared_->device, axes, options).tally;
    }

    /// Calls `work` for each chunk that falls to this rank, one after another, on a thread of its own, while the
    /// calling thread reads and writes. It returns when all ranks have finished. With a Checkpoint, it leaves out the
    /// chunks that are stored.
    ///
    /// If anything throws on any rank, all of them throw with its message, and no Total has a value. It throws too if a
    /// chunk gives nothing to a result, or if the ranks differ in instruction set, samples, chunk, checkpoint's key, or
    /// the types and operators that they declare. Types go by the compiler's name for them, and the members of an
    /// operator that is a plain struct of numbers are compared too. At its end, it throws if the ranks drew from
    /// different seeds or streams. The work itself is not compared.
    void run(const std::function<void(const Chunk&)>& work) const {
        detail::EnsembleWorkload(*declared_, [&](detail::DeviceChunk& chunk, const Progress& progress) {
            work(Chunk(declared_.get(), chunk, progress));
        }).run();
    }

private:
    template <class T> static constexpr std::size_t components = aether::detail::componentCount<T>;

    template <class T> static std::string described() {
        return detail::text(detail::spellingOf<T>(), " (", sizeof(T), " bytes)");
    }

    /// A device holds a Vec's components apart, and the host side by side.
    template <class T>
    static detail::Block transposed(const detail::Block& from, std::size_t rows, std::size_t columns) {
        using Component = aether::detail::Component<T>;
        static_assert(alignof(T) <= alignof(std::max_align_t), "an Input or Output cannot hold an over-aligned type");
        if (components<T> == 1) return from;
        const auto to = detail::Block::unset(from.size);
        const Component* next = from.as<const Component>().data();
        for (std::size_t row = 0; row < rows; ++row) {
            for (std::size_t column = 0; column < columns; ++column) to.as<Component>()[column * rows + row] = *next++;
        }
        return to;
    }

    static void checkLength(const char* operation, std::size_t values, std::uint64_t samples) {
        if (values != samples) detail::fail(operation, values, " values for an ensemble of ", samples);
    }

    detail::Shared<detail::Declarations> declared_;
};

}  // namespace eagle::inline EAGLE_ABI
