#include "Programs.h"

#include <eagle/plugin/detail/Build.h>
#include <eagle/plugin/detail/CpuVariants.h>
#include <eagle/plugin/detail/Manifest.h>
#include <nanobind/stl/filesystem.h>

#include "Keyword.h"
#include "Program.h"

namespace eagle::python {
namespace {

using ColumnFields = std::tuple<std::string, std::string, std::string, int>;

/// `traced` is an eagle._trace.Traced.
plugin::Description describe(nb::handle traced) {
    const auto word = [](nb::handle owner, const char* key) { return nb::cast<std::string>(owner.attr(key)); };
    plugin::Description description{.columns = {},
                                    .method = word(traced, "method"),
                                    .adaptive = nb::cast<bool>(traced.attr("adaptive")),
                                    .stops = nb::cast<bool>(traced.attr("stops")),
                                    .logs = nb::cast<int>(traced.attr("logs")),
                                    .observed = nb::cast<std::optional<int>>(traced.attr("observed"))};
    for (const auto each : {plugin::Kind::Once, plugin::Kind::UntilDone, plugin::Kind::Ode}) {
        if (plugin::name(each) == word(traced, "kind")) description.kind = each;
    }
    for (const nb::handle each : traced.attr("columns")) {
        if (word(each, "role") == "derived") continue;  // the code fills it, and does not declare it to a loader
        plugin::Column column{word(each, "name"), roleNamed(word(each, "role")),
                              numberTypeNamed(word(each.attr("dtype"), "name")),
                              nb::cast<int>(each.attr("components"))};
        if (traitsOf(column).hasSettings) {
            std::tie(column.bins, column.tally.resolution, column.tally.batches) =
                nb::cast<std::tuple<std::size_t, double, int>>(each.attr("settings"));
        }
        column.generator = generatorNamed(word(each, "generator"));
        column.depth = nb::cast<std::size_t>(each.attr("depth"));
        for (const nb::handle field : each.attr("fields")) {
            column.fields.push_back({word(field, "name"), numberTypeNamed(word(field.attr("dtype"), "name")),
                                     nb::cast<int>(field.attr("components"))});
        }
        description.columns.push_back(std::move(column));
    }
    return description;
}

plugin::Bindings constantsOf(nb::handle traced) {
    plugin::Bindings constants;
    for (const nb::handle item : traced.attr("constants").attr("items")()) {
        const Keyword each("Program", nb::cast<const char*>(item[0]), nb::tuple(item[1].attr("tolist")()));
        constants.emplace_back(each.name, each.constant);
    }
    return constants;
}

void defineRoles(nb::module_& module) {
    using plugin::detail::RoleTraits;
    nb::class_<RoleTraits>(module, "Role")
        .def_prop_ro(
            "takes",
            [](const RoleTraits& self) {
                return std::array{"array", "value", "table", "nothing", "handle"}.at(static_cast<int>(self.takes));
            })
        .def_ro("per_sample", &RoleTraits::perSample)
        .def_ro("reads", &RoleTraits::reads)
        .def_ro("writes", &RoleTraits::writes)
        .def_ro("in_ode", &RoleTraits::inOde)
        .def_ro("has_settings", &RoleTraits::hasSettings)
        .def_ro("is_indexed", &RoleTraits::isIndexed);
    const nb::dict roles;
    for (const RoleTraits& role : plugin::detail::roles) roles[role.name] = role;
    module.attr("roles") = roles;
}

}  // namespace

void definePrograms(nb::module_& module) {
    defineRoles(module);
    module.def("check_columns", [](const std::string& name, nb::handle traced, bool saved) {
        const plugin::Description description = describe(traced);
        plugin::detail::checkDescription(description, name, saved);
        if (saved) plugin::detail::checkHeadings(description, name);
    });
    nb::class_<Program>(module, "Program", nb::is_weak_referenceable())
        .def("__init__",
             [](Program* self, const std::string& name, nb::handle traced, const nb::bytes& code,
                const std::string& variant) {
                 new (self)
                     Program{variant.empty() ? Untyped::load(name, describe(traced), {}, {}, {toString(code)})
                                             : Untyped::load(name, describe(traced), toString(code), variant, {}),
                             constantsOf(traced)};
             })
        .def("with_constants",
             [](const Program& self, nb::handle traced) { return Program{self.plugin, constantsOf(traced)}; })
        .def_static(
            "load", [](const std::filesystem::path& folder) { return Program{Plugin::load(folder)}; }, Released())
        .def_prop_ro("kind", [](const Program& self) { return std::string(plugin::name(self.description().kind)); })
        .def_prop_ro("method", [](const Program& self) { return self.description().method; })
        .def_prop_ro("has_gpu_code", [](const Program& self) { return self.plugin.hasGpuCode(); })
        .def_prop_ro("columns",
                     [](const Program& self) {
                         std::vector<ColumnFields> fields;
                         for (const plugin::Column& column : self.description().columns) {
                             if (plugin::detail::isCheck(column) ||
                                 std::ranges::count(self.constants, column.name, &plugin::Binding::name) > 0)
                                 continue;
                             fields.emplace_back(column.name, plugin::name(column.role), name(column.type),
                                                 column.components);
                         }
                         return fields;
                     })
        .def_prop_ro("tallies", [](const Program& self) {
            nb::dict tallies;
            for (const plugin::Column& column : self.description().columns) {
                if (column.role != Role::Tally) continue;
                tallies[column.name.c_str()] =
                    nb::make_tuple(column.bins, column.tally.resolution, column.tally.batches);
            }
            return tallies;
        });

    using Path = std::filesystem::path;
    using Words = std::vector<std::string>;
    module.def("cpu_variants", plugin::detail::runnableCpuVariants);
    module.def("cpu_command",
               [](const Path& headers, const Words& cxx, const Words& flags, const std::string& variant) {
                   return plugin::detail::cpuCommand({headers, cxx, {}, {}, {}, flags}, variant);
               });
    module.def(
        "compile_for_cpu",
        [](const Path& headers, const Words& cxx, const Words& flags, const Path& source, const std::string& variant,
           const Path& library) {
            plugin::detail::compileForCpu({headers, cxx, {}, {}, {}, flags}, source, variant, library);
        },
        Released());
    module.def("build", [](const Path& headers, const Words& cxx, const Words& flags, const Path& source,
                           const Path& output, const nb::dict& images) {
        plugin::detail::Recipe recipe{source, output, {headers, cxx, {}, {}, {}, flags}};
        for (const auto [file, bytes] : images) {
            recipe.gpuImages.push_back({nb::cast<std::string>(file), toString(nb::cast<nb::bytes>(bytes))});
        }
        const nb::gil_scoped_release released;
        plugin::detail::build(recipe);
    });
}

}  // namespace eagle::python
