// Works through more samples than fit in memory, a chunk at a time, in one process or on many ranks.
#pragma once

#include <eagle/ensemble/Chunk.h>
#include <eagle/ensemble/detail/Members.h>
#include <eagle/ensemble/detail/Plan.h>

#include <iomanip>

namespace eagle {

struct EnsembleOptions {
    std::uint64_t chunk = 0;  ///< the most samples on the device at once, rounded down to a power of two; 0 to choose
    Ranks ranks{};
};

inline namespace EAGLE_ABI {

/// Declare what the chunks read and give, and then `run`. Every rank makes the same calls. A cheap shared handle, for
/// one thread at a time.
class Ensemble {
public:
    Ensemble(const Device& device, std::uint64_t samples, const EnsembleOptions& options = {})
        : plan_(new detail::Plan{device, samples, options.chunk, options.ranks}) {
        if (samples > INT64_MAX) detail::fail("Ensemble", "there are ", samples, " samples; was the number negative?");
        plan_->identity.set("the instruction set and compiler", device.isCuda() ? "a GPU's" : EAGLE_QUOTE(EAGLE_ABI));
    }

    // No move operations: a handle that has been moved from is still a handle.
    Ensemble(const Ensemble&) = default;
    Ensemble& operator=(const Ensemble&) = default;

    /// `read(firstSample, values)` fills in a chunk's values. Only rank 0 calls it, in the order of the samples.
    template <class T> Input<T> input(std::function<void(std::uint64_t, std::span<T>)> read) const {
        plan_->declare("an input of ", described<T>());
        plan_->sampleBytes += sizeof(T);
        plan_->inlets.emplace_back([read = std::move(read)](detail::Stretch samples) {
            const auto block = detail::Block::unset(samples.count * sizeof(T));
            read(samples.first, block.as<T>());
            return transposed<T>(block, samples.count, components<T>);
        });
        return Input<T>({plan_, plan_->inlets.size() - 1});
    }

    /// From memory with a value for every sample, such as a mapped file. Only that of rank 0 is used.
    template <class T> Input<T> input(std::span<const T> values) const {
        return input<T>([values, all = plan_->samples](std::uint64_t first, std::span<T> to) {
            checkLength("Ensemble::input", values.size(), all);
            std::copy_n(values.data() + first, to.size(), to.data());
        });
    }

    /// `write(firstSample, values)` is given a chunk's values. Only rank 0 calls it, in the order of the samples.
    template <class T> Output<T> output(std::function<void(std::uint64_t, std::span<const T>)> write) const {
        plan_->declare("an output of ", described<T>());
        plan_->sampleBytes += sizeof(T);
        plan_->outlets.push_back({[write = std::move(write)](detail::Stretch samples, const detail::Block& block) {
            write(samples.first, transposed<T>(block, components<T>, samples.count).template as<const T>());
        }});
        return Output<T>({plan_, plan_->outlets.size() - 1});
    }

    /// Into memory with room for every sample, which may be that of an input. Only that of rank 0 is used.
    template <class T> Output<T> output(std::span<T> values) const {
        return output<T>([values, all = plan_->samples](std::uint64_t first, std::span<const T> from) {
            checkLength("Ensemble::output", values.size(), all);
            std::copy_n(from.data(), from.size(), values.data() + first);
        });
    }

    /// A reduction of a column of T, with the bits that `reduce` would give for the whole column.
    template <class T, class Operator> Total<Operator, T> total(const Operator& op) const {
        using Result = detail::tree::ResultOf<Operator, T>;
        plan_->declare("a total of ", described<T>(), " into ", described<Result>(), " by ",
                       detail::spellingOf<Operator>(), detail::membersOf(op));
        const Total<Operator, T> total({plan_, plan_->outlets.size()}, op);
        const auto state = total.state_;
        plan_->outlets.push_back(
            {[state](detail::Stretch samples, const detail::Block& node) { state->top.add(samples, node); },
             [state] { return detail::Block::of(std::array<Result, 1>{state->top.finish()}); },
             [state](const detail::Block* result) {
                 state->top.finish();  // a run that failed may have left some chunks there
                 state->value = result != nullptr ? std::optional(result->as<const Result>()[0]) : std::nullopt;
             }});
        return total;
    }

    /// A Tally that each run empties, and leaves with the deposits of all ranks on every rank.
    Tally tally(std::size_t bins, const TallyOptions& options = {}) const {
        plan_->declare("a tally of ", bins, " bins, ", options.batches, " batches and resolution ",
                       std::setprecision(17), options.resolution);
        return plan_->tallies.emplace_back(plan_->device, bins, options).tally;
    }

    /// Calls `work` for each chunk that falls to this rank, one after another, on a thread of its own. It returns when
    /// all ranks have finished. If anything throws on any rank, all of them throw with its message.
    void run(const std::function<void(const Chunk&)>& work) const {
        plan_->run([&](detail::Shipment& shipment, const Progress& progress) {
            work(Chunk(plan_.get(), shipment, progress));
            for (std::size_t k = 0; k < plan_->outlets.size(); ++k) {
                if (shipment.hasStored(k)) continue;
                detail::fail("Ensemble::run", "the chunk at sample ", shipment.samples().first,
                             " gave nothing to result ", k + 1,
                             ". Each must store every Output and reduce every Total");
            }
        });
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

    std::shared_ptr<detail::Plan> plan_;
};

}  // namespace EAGLE_ABI
}  // namespace eagle
