// What the extension's parts share: names, refusals and conversions.
#pragma once

#include <eagle/plugin/Plugin.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace eagle::python {

namespace nb = nanobind;

using namespace nb::literals;
using detail::Buffer;
using detail::ColumnError;
using detail::Handles;
using detail::text;
using plugin::Plugin;
using plugin::Role;
using plugin::detail::Takes;
using plugin::detail::traitsOf;
using plugin::detail::Untyped;
using plugin::detail::Values;
using Released = nb::call_guard<nb::gil_scoped_release>;

/// Raises eagle.ColumnError.
template <class... Parts> [[noreturn]] void refuse(std::string_view operation, const Parts&... cause) {
    throw ColumnError(operation, text(cause...));
}

inline NumberType numberTypeNamed(std::string_view name) {
    const auto* const found = std::ranges::find(detail::numberTypeNames, name);
    if (found == detail::numberTypeNames.end()) refuse("eagle", name, " is not a type that a column can have");
    return static_cast<NumberType>(found - detail::numberTypeNames.begin());
}

inline Role roleNamed(std::string_view name) {
    using plugin::detail::roles;
    const auto* const found = std::ranges::find(roles, name, &plugin::detail::RoleTraits::name);
    if (found == std::end(roles)) refuse("eagle", name, " is not a role that a column can have");
    return static_cast<Role>(found - roles);
}

inline std::string toString(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

inline Values statusesOf(const auto& handle) { return {Handles::buffer(handle), NumberType::UInt8, 0, false}; }

inline MaxSteps limitOf(std::optional<std::int64_t> chosen) { return chosen ? MaxSteps(*chosen) : MaxSteps(); }

}  // namespace eagle::python
