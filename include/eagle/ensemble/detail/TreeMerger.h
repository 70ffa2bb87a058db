// The part of a reduction's tree that lies above the chunks.
#pragma once

#include <eagle/ensemble/detail/Message.h>
#include <eagle/reduction/Reduce.h>

namespace eagle::detail::inline EAGLE_ABI::tree {

/// Each chunk must be a node of the tree: its size a power of two that divides its first index, save that the last may
/// be cut short. The result then has the bits of one `reduce` over all samples.
template <class Operator, class T> class TreeMerger {
    using Reducer = ReducerFor<Operator, T>;
    using State = typename Reducer::State;
    static constexpr int components = (columnsIn<Operator, T>);

public:
    using Result = ResultOf<Operator, T>;

    explicit TreeMerger(const Operator& op = {}) : op_(op), reducer_(reducerFor<T>(op)) {}

    /// Reduces a chunk's column to its node, on the device.
    Buffer reduce(const Array<T>& column) const {
        Binder binder("Chunk::reduce", column.device());
        const Buffer scratch = Levels<Reducer>::allocate(binder.operation.name, binder.device(), column.size());
        Buffer node = binder.newResult(components, sizeof(State));
        reduceInto(binder, op_, column, scratch, {node.memory.get(), true});
        return node;
    }

    /// Takes the chunks' nodes in order.
    void add(SampleRange samples, const Block& block) {
        Node node{samples.count, {}};
        std::memcpy(static_cast<void*>(node.states), block.data(), sizeof node.states);
        if constexpr (isOneOf<Operator, ArgMin, ArgMax>) node.states[0].index += samples.first;
        for (; !open_.empty() && open_.back().count == node.count; open_.pop_back())
            node = parentOf(open_.back(), node);
        open_.push_back(node);
    }

    /// Starts anew, and returns the result of the chunks so far.
    Result finish() {
        Node root{};
        std::fill_n(root.states, components, reducer_.neutral);
        for (; !open_.empty(); open_.pop_back()) root = root.count > 0 ? parentOf(open_.back(), root) : open_.back();
        if constexpr (std::is_same_v<Result, typename Reducer::Result>) {
            return reducer_.finish(root.states[0], root.count);
        } else {
            Result result;
            for (int c = 0; c < components; ++c) result[c] = reducer_.finish(root.states[c], root.count);
            return result;
        }
    }

private:
    struct Node {
        std::uint64_t count;
        State states[components];
    };

    Node parentOf(const Node& left, const Node& right) const {
        Node parent{left.count + right.count, {}};
        for (int c = 0; c < components; ++c) parent.states[c] = reducer_.combine(left.states[c], right.states[c]);
        return parent;
    }

    Operator op_;
    Reducer reducer_;
    std::vector<Node> open_;  // one for each binary digit of the samples so far, the largest first
};

}  // namespace eagle::detail::inline EAGLE_ABI::tree
