// Compiling, loading and describing plugins, as Python sees it.
#pragma once

#include <eagle/plugin/detail/Build.h>
#include <eagle/plugin/detail/CpuVariants.h>
#include <eagle/plugin/detail/Manifest.h>
#include <nanobind/stl/filesystem.h>

#include "Common.h"

namespace eagle::python {

template <class Enum> Enum enumNamed(std::string_view wanted, Enum last) {
    for (int k = 0; k <= static_cast<int>(last); ++k) {
        if (plugin::name(static_cast<Enum>(k)) == wanted) return static_cast<Enum>(k);
    }
    detail::fail("Program", "nothing is called ", wanted);
}

using ColumnFields = std::tuple<std::string, std::string, std::string, int>;
using DeclaredFields = std::tuple<std::string, std::string, std::string, int, std::tuple<std::size_t, double, int>>;

inline plugin::Description describe(const std::string& kind, const std::vector<DeclaredFields>& columns) {
    plugin::Description description{};
    description.kind = enumNamed(kind, plugin::Kind::Ode);
    for (const auto& [column, role, type, components, tally] : columns) {
        const auto [bins, resolution, batches] = tally;
        description.columns.push_back({column,
                                       enumNamed(role, plugin::Role::Tally),
                                       numberTypeNamed(type),
                                       components,
                                       {},
                                       role == "tally" ? bins : 0,
                                       {resolution, batches}});
    }
    return description;
}

inline void definePrograms(nb::module_& module) {
    module.def("check_columns", [](const std::string& name, const std::string& kind,
                                   const std::vector<DeclaredFields>& columns, bool saved) {
        const plugin::Description description = describe(kind, columns);
        plugin::detail::checkDescription(description, name);
        if (saved) plugin::detail::checkHeadings(description, name);
    });
    nb::class_<Plugin>(module, "Program")
        .def(
            "__init__",
            [](Plugin* self, const std::string& name, const std::string& kind,
               const std::vector<DeclaredFields>& columns, const std::string& method, bool adaptive, bool stops,
               const nb::bytes& code, const std::optional<std::string>& variant) {
                plugin::Description description = describe(kind, columns);
                description.method = method;
                description.adaptive = adaptive;
                description.stops = stops;
                new (self) Plugin(variant ? Untyped::load(name, description, toString(code), *variant, {})
                                          : Untyped::load(name, description, {}, {}, {toString(code)}));
            },
            "name"_a, "kind"_a, "columns"_a, "method"_a, "adaptive"_a, "stops"_a, "code"_a, "variant"_a.none())
        .def_static(
            "load", [](const std::filesystem::path& folder) { return Plugin::load(folder); }, Released())
        .def_prop_ro("kind", [](const Plugin& self) { return std::string(plugin::name(self.description().kind)); })
        .def_prop_ro("method", [](const Plugin& self) { return self.description().method; })
        .def_prop_ro("has_gpu_code", &Plugin::hasGpuCode)
        .def_prop_ro("columns",
                     [](const Plugin& self) {
                         std::vector<ColumnFields> fields;
                         for (const plugin::Column& column : self.description().columns) {
                             if (plugin::detail::isCheck(column)) continue;
                             fields.emplace_back(column.name, plugin::name(column.role), name(column.type),
                                                 column.components);
                         }
                         return fields;
                     })
        .def_prop_ro("tallies", [](const Plugin& self) {
            nb::dict tallies;
            for (const plugin::Column& column : self.description().columns) {
                if (column.role != plugin::Role::Tally) continue;
                tallies[column.name.c_str()] =
                    nb::make_tuple(column.bins, column.tally.resolution, column.tally.batches);
            }
            return tallies;
        });

    using Path = std::filesystem::path;
    using Words = std::vector<std::string>;
    module.def("cpu_variants", plugin::detail::runnableCpuVariants);
    module.def(
        "compile_for_cpu",
        [](const Path& headers, const Words& cxx, const Path& source, const std::string& variant, const Path& library) {
            plugin::detail::compileForCpu({headers, cxx, {}, {}}, source, variant, library);
        },
        Released());
    module.def("build", [](const Path& headers, const Words& cxx, const Path& source, const Path& output,
                           const nb::dict& images) {
        plugin::detail::Recipe recipe{source, output, {headers, cxx, {}, {}}};
        for (const auto [file, bytes] : images) {
            recipe.gpuImages.push_back({nb::cast<std::string>(file), toString(nb::cast<nb::bytes>(bytes))});
        }
        const nb::gil_scoped_release released;
        plugin::detail::build(recipe);
    });
}

}  // namespace eagle::python
