// The extension eagle._core. python/eagle/_core.pyi says what each name is for.
#include <eagle/plugin/detail/Build.h>
#include <eagle/plugin/detail/Load.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/variant.h>
#include <pthread.h>

#include "Call.h"

namespace eagle::python {

const void* kernelFor(const Device& device, const std::string& expression) {
    if (!device.isCuda()) return nullptr;
    const nb::gil_scoped_acquire held;
    static std::map<std::pair<int, std::string>, const void*> known;
    const std::pair key{gpuOf(device), expression};
    if (const auto found = known.find(key); found != known.end()) return found->second;
    const nb::object compiled = nb::module_::import_("eagle._compile").attr("library_kernel")(expression, key.first);
    const auto image = nb::cast<nb::bytes>(compiled[0]);
    return known[key] = loadKernel({image.c_str(), image.size()}, nb::cast<std::string>(compiled[1]));
}

namespace {

using namespace nb::literals;
using plugin::Plugin;
using Released = nb::call_guard<nb::gil_scoped_release>;

std::string toString(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

template <class Handle> Values valuesOf(const Handle& handle, NumberType type) {
    return {Handles::buffer(handle), type, 0, false};
}

/// A flat NumPy array. It shares a CPU result's memory.
nb::object toHost(const Values& values) {
    Buffer host = values.buffer;
    if (host.device.isCuda()) {
        const nb::gil_scoped_release released;
        host = Buffer::allocate("download", deviceOf(theCpu), values.buffer.bytes, 1, false);
        detail::backendOf(deviceOf(gpuOf(values.buffer.device)))
            .download("download", host.memory.get(), values.buffer.memory.get(), host.bytes);
    }
    static double nothing = 0;
    const nb::capsule owner(new Buffer(host), [](void* buffer) noexcept { delete static_cast<Buffer*>(buffer); });
    return nb::cast(nb::ndarray<nb::numpy>(host.memory ? host.memory.get() : &nothing,
                                           {host.bytes / detail::sizeOf(values.type)}, owner, {},
                                           detail::withType(values.type, []<class T>(T) { return nb::dtype<T>(); })));
}

void upload(const Values& values, const nb::bytes& bytes) {
    if (bytes.size() != values.buffer.bytes) refuse("Scalar", "the value has another size");
    detail::backendOf(deviceOf(gpuOf(values.buffer.device)))
        .upload("Scalar", values.buffer.memory.get(), bytes.c_str(), bytes.size());
}

void defineObjects(nb::module_& module) {
    nb::class_<Values>(module, "Values")
        .def("__init__",
             [](Values* self, int gpu, const char* type, int components, const nb::bytes& bytes) {
                 const Values values{Buffer::allocate("Scalar", deviceOf(gpu), 1, bytes.size(), false),
                                     numberTypeNamed(type), components, false, true};
                 upload(values, bytes);
                 new (self) Values(values);
             })
        .def_prop_ro("gpu", [](const Values& self) { return gpuOf(self.buffer.device); })
        .def_prop_ro("dtype", [](const Values& self) { return std::string(name(self.type)); })
        .def_prop_ro("length", [](const Values& self) { return self.buffer.length; })
        .def_ro("components", &Values::components)
        .def("to_host", toHost)
        .def("upload", upload);

    nb::class_<Table>(module, "Table").def(nb::init<nb::object>());

    nb::class_<Random>(module, "Random")
        .def("__init__", [](Random* self, int gpu, std::size_t size, std::uint64_t seed, std::uint64_t stream,
                            std::uint64_t first) { new (self) Random(deviceOf(gpu), size, seed, stream, first); })
        .def("reseed", [](const Random& self, std::uint64_t seed, std::uint64_t stream) { self.reseed(seed, stream); });

    nb::class_<Tally>(module, "Tally")
        .def("__init__", [](Tally* self, int gpu, std::size_t bins, double resolution,
                            int batches) { new (self) Tally(deviceOf(gpu), bins, {resolution, batches}); })
        .def("reset", [](const Tally& self) { self.reset(self.device()); })
        .def(
            "download",
            [](const Tally& self) {
                TallyResult result = self.download();
                return std::tuple(std::move(result.total), std::move(result.standardError));
            },
            Released());

    nb::class_<filtering::Scanner>(module, "Scanner")
        .def_prop_ro("indices", [](const filtering::Scanner& self) { return Values::of(self.indices(), false); })
        .def_prop_ro("count", [](const filtering::Scanner& self) { return Values::of(self.count(), false, true); });

    nb::class_<Outcome>(module, "Outcome")
        .def_prop_ro("status", [](const Outcome& self) { return valuesOf(self.status, NumberType::UInt8); })
        .def_prop_ro("steps", [](const Outcome& self) { return Values::of(self.steps, false); });

    nb::class_<Watch>(module, "Watch")
        .def(nb::init<>())
        .def("reset", &Watch::reset)
        .def("cancel", [](const Watch& self) { self.progress().cancel(); })
        .def_prop_ro("finished", [](const Watch& self) { return self.progress().finished(); })
        .def_prop_ro("total", [](const Watch& self) { return self.progress().total(); });
}

template <class Enum> Enum enumNamed(std::string_view wanted, Enum last) {
    for (int k = 0; k <= static_cast<int>(last); ++k) {
        if (plugin::name(static_cast<Enum>(k)) == wanted) return static_cast<Enum>(k);
    }
    detail::fail("Program", "nothing is called ", wanted);
}

using ColumnFields = std::tuple<std::string, std::string, std::string, int>;
using DeclaredFields = std::tuple<std::string, std::string, std::string, int, std::tuple<std::size_t, double, int>>;

void definePrograms(nb::module_& module) {
    nb::class_<Plugin>(module, "Program")
        .def(
            "__init__",
            [](Plugin* self, const std::string& name, const std::string& kind,
               const std::vector<DeclaredFields>& columns, const std::string& method, bool adaptive,
               const nb::bytes& code, const std::optional<std::string>& variant) {
                plugin::Description description{enumNamed(kind, plugin::Kind::Ode), {}, false, method, adaptive};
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
                new (self) Plugin(variant ? plugin::detail::load(name, description, toString(code), *variant, {})
                                          : plugin::detail::load(name, description, {}, {}, {toString(code)}));
            },
            "name"_a, "kind"_a, "columns"_a, "method"_a, "adaptive"_a, "code"_a, "variant"_a.none())
        .def_static(
            "load", [](const std::filesystem::path& folder) { return Plugin::load(folder); }, Released())
        .def_prop_ro("kind", [](const Plugin& self) { return std::string(plugin::name(self.description().kind)); })
        .def_prop_ro("method", [](const Plugin& self) { return self.description().method; })
        .def_prop_ro("adaptive", [](const Plugin& self) { return self.description().adaptive; })
        .def_prop_ro("has_start", [](const Plugin& self) { return self.description().hasStart; })
        .def_prop_ro("has_gpu_code", &Plugin::hasGpuCode)
        .def_prop_ro("columns",
                     [](const Plugin& self) {
                         std::vector<ColumnFields> fields;
                         for (const plugin::Column& column : self.description().columns) {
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

nb::list argumentsOf(const Call& call) {
    nb::list arguments;
    for (const Given& each : call.columns.given) {
        arguments.append(nb::make_tuple(each.name, kindNames.at(static_cast<int>(each.kind)),
                                        std::string(name(each.type)), each.components, each.weak,
                                        each.object.is_valid() ? each.object : nb::none()));
    }
    return arguments;
}

/// That of the first array on the call's device.
nb::object libraryOf(const Call& call) {
    for (const Given& each : call.columns.given) {
        if (each.library != nullptr && each.gpu) return each.library->self;
    }
    return nb::none();
}

nb::tuple solve(Call& call, const Plugin& program, const Call::Time& from, const Call::Time& to,
                const nb::dict& settings, const Watch* watch, bool interruptible) {
    ode::Options options;
    const auto read = [&]<class T>(const char* key, T& option) {
        if (settings.contains(key)) option = nb::cast<T>(settings[key]);
    };
    read("rtol", options.relTol);
    read("atol", options.absTol.values);
    read("first_step", options.firstStep);
    read("max_step", options.largestStep);
    read("step", options.step);
    read("save_at", options.saveAt);
    read("max_steps", options.maxSteps);
    const auto solution = call.solve(program, from, to, options, {watch, interruptible});
    const auto& state = *std::ranges::find(program.description().columns, plugin::Role::State, &plugin::Column::role);
    return nb::make_tuple(
        solution.outcome, Values{solution.time, state.type, 0, false}, Values::of(solution.accepted, false),
        Values::of(solution.rejected, false), Values::of(solution.savedCount, false),
        Values{solution.states.buffer, state.type, state.components, false}, solution.states.reversed);
}

void defineCalls(nb::module_& module) {
    nb::class_<Pipeline>(module, "Pipeline")
        .def(nb::init<std::optional<int>>(), "gpu"_a.none())
        .def_ro("gpu", &Pipeline::gpu)
        .def_ro("watch", &Pipeline::watch)
        .def_prop_ro("waits", [](const Pipeline& self) { return self.launch.waits; })
        .def("open", &Pipeline::open)
        .def("abandon", &Pipeline::abandon)
        .def(
            "close_loop",
            [](Pipeline& self, std::uint32_t passes, const std::optional<Values>& condition) {
                const LoopOutcome outcome = self.closeLoop(passes, condition);
                return std::tuple(valuesOf(outcome.status, NumberType::UInt8), Values::of(outcome.steps, false, true));
            },
            "passes"_a, "condition"_a.none())
        .def("close_branch", &Pipeline::closeBranch)
        .def("current_streams", &Pipeline::currentStreams)
        .def(
            "replay",
            [](Pipeline& self, const Streams& streams, const Watch*, bool interruptible) {
                self.replay(streams, interruptible);
            },
            "streams"_a, "watch"_a.none(), "interruptible"_a)
        .def("dot", &Pipeline::dot);

    nb::class_<Call>(module, "Call")
        .def(nb::init<std::string, const nb::dict&, Pipeline*, const filtering::Scanner*, std::uint64_t, bool>(),
             "operation"_a, "columns"_a, "pipeline"_a.none() = nb::none(), "only"_a.none() = nb::none(),
             "first_sample"_a = 0, "fresh"_a = false)
        .def_prop_ro("gpu", [](const Call& self) { return self.columns.gpu(); })
        .def_prop_ro("signature",
                     [](const Call& self) {
                         const std::string key = self.columns.signature();
                         return nb::bytes(key.data(), key.size());
                     })
        .def_prop_ro("arguments", argumentsOf)
        .def_prop_ro("library", libraryOf)
        .def("run_once", [](Call& self, const Plugin& program) { self.run(program, 1, {}); })
        .def(
            "run",
            [](Call& self, const Plugin& program, std::int64_t maxSteps, const Watch* watch, bool interruptible) {
                return self.run(program, maxSteps, {watch, interruptible});
            },
            "program"_a, "max_steps"_a, "watch"_a.none(), "interruptible"_a)
        .def("start", &Call::start)
        .def("solve", solve, "program"_a, "start"_a, "end"_a, "settings"_a, "watch"_a.none(), "interruptible"_a)
        .def("reduce", &Call::reduce)
        .def("compact", &Call::compact, "into"_a.none())
        .def("receive", &Call::receive);
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const Error& error) {
        const char* const kind = dynamic_cast<const ColumnError*>(&error) != nullptr ? "ColumnError" : "Error";
        const std::string_view words = error.what();  // a compiler's or a path's need not be UTF-8
        const nb::object message = nb::steal(PyUnicode_DecodeUTF8(words.data(), std::ssize(words), "replace"));
        PyErr_SetObject(nb::module_::import_("eagle._errors").attr(kind).ptr(), message.ptr());
    }
}

void define(nb::module_& module) {
    nb::set_leak_warnings(false);  // the libraries' readers are kept to the end
    nb::register_exception_translator(translate);
    defineObjects(module);
    definePrograms(module);
    defineCalls(module);
    module.attr("version") = EAGLE_PYTHON_VERSION;
    module.attr("has_gpu_side") = EAGLE_CUDA != 0;
    module.def("architecture", architectureOf);
    module.def("shut_down", [] { Keeper::get().stop(); }, Released());

    // A child would wait for ever for the OpenMP threads that stayed with its parent, so they end before a fork.
    pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, [] { forkedAfterGpu = usedGpu; });
}

}  // namespace
}  // namespace eagle::python

NB_MODULE(_core, module) { eagle::python::define(module); }  // NOLINT
