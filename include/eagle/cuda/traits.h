// What a graph accepts as a node's dependencies, and as a kernel's arguments.
#pragma once

#include <eagle/cuda/NodeId.h>

#include <concepts>
#include <iterator>
#include <type_traits>

namespace eagle::cuda {

/// One NodeId.
template <class T>
concept SingleNodeId = std::same_as<std::remove_cvref_t<T>, NodeId>;

/// Any container, array or view of ids.
template <class T>
concept NodeIdRange = requires(T& range) {
    { *std::ranges::begin(range) } -> SingleNodeId;
    std::ranges::end(range);
};

/// One id, or a range of them.
template <class T>
concept NodeDependencies = SingleNodeId<T> || NodeIdRange<T>;

/// The arguments fit the parameters of a kernel of this type.
template <class Kernel, class... Arguments>
concept KernelArguments = std::invocable<Kernel, Arguments...>;

}  // namespace eagle::cuda
