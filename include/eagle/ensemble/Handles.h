// What an Ensemble gives out before a run, for its chunks to read and to fill.
#pragma once

#include <eagle/ensemble/detail/TreeMerger.h>

namespace eagle {
namespace detail {

/// One of the blocks that every chunk of an ensemble comes with, or ends in.
struct BlockRef {
    std::weak_ptr<const void> ensemble;
    std::size_t block;
};

}  // namespace detail

inline namespace EAGLE_ABI {

/// A column that comes from the host, a chunk at a time.
template <class T> class Input {
    friend class Chunk;
    friend class Ensemble;

    explicit Input(detail::BlockRef ref) : ref_(std::move(ref)) {}

    detail::BlockRef ref_;
};

/// A column that goes to the host, a chunk at a time.
template <class T> class Output {
    friend class Chunk;
    friend class Ensemble;

    explicit Output(detail::BlockRef ref) : ref_(std::move(ref)) {}

    detail::BlockRef ref_;
};

/// Records that go to the host, a chunk at a time.
template <class T> class RecordsOutput {
    friend class Chunk;
    friend class Ensemble;

    explicit RecordsOutput(detail::BlockRef ref) : ref_(std::move(ref)) {}

    detail::BlockRef ref_;
};

/// A reduction over all chunks. A cheap shared handle.
template <class Operator, class T> class Total {
    using Merger = detail::tree::TreeMerger<Operator, T>;

public:
    /// The result of the latest run, on every rank. Throws if there was none, or if it failed.
    typename Merger::Result value() const {
        if (!state_->value) detail::fail("Total::value", "its Ensemble has not finished a run");
        return *state_->value;
    }

private:
    friend class Chunk;
    friend class Ensemble;

    struct State {
        Merger merger;
        std::optional<typename Merger::Result> value;
    };

    Total(detail::BlockRef ref, const Operator& op)
        : ref_(std::move(ref)), state_(new State{Merger(op), std::nullopt}) {}

    detail::BlockRef ref_;
    std::shared_ptr<State> state_;
};

}  // namespace EAGLE_ABI
}  // namespace eagle
