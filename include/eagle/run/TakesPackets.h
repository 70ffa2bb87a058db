// Lets a user assert that a body is vectorised.
#pragma once

#include <eagle/run/detail/MakeJob.h>

namespace eagle::detail {

template <class X>
using AsColumn = std::conditional_t<aether::detail::Operand<X> || aether::detail::isVec<X>, Array<X>, X>;

}  // namespace eagle::detail

namespace eagle::inline EAGLE_ABI {

/// Whether a CPU runs the body on packets, given the types of its columns. A number or a Vec stands for an Array of
/// them: `static_assert(takesPackets<Fall, double, double, Scalar<double>>);`. It does not if a parameter has a
/// concrete type, or if a column's type has no SIMD form, as with a struct of your own, even in a Scalar.
template <class Body, class... Columns>
inline constexpr bool takesPackets = detail::JobFor<Body, detail::AsColumn<Columns>...>::cpuWidth() > 1;

}  // namespace eagle::inline EAGLE_ABI
