#include "Call.h"

#include <eagle/core/detail/Narrow.h>
#include <eagle/data/detail/OnGpu.h>
#include <eagle/filtering/Scanner.h>
#include <eagle/random/Totals.h>

#include "Keywords.h"
#include "Pipeline.h"
#include "Reduce.h"

namespace eagle::python {
namespace {

ode::Options optionsOf(const nb::dict& settings) {
    ode::Options options;
    const auto read = [&]<class T>(const char* key, T& option) {
        if (settings.contains(key)) option = nb::cast<T>(settings[key]);
    };
    read("rtol", options.relTol);
    read("atol", options.absTol.values);
    read("first_step", options.firstStep);
    read("share", options.largestStep.share);
    if (settings.contains("max_step")) options.largestStep = nb::cast<double>(settings["max_step"]);
    read("step", options.step);
    read("save_at", options.saveAt);
    read("max_events", options.logRoom);
    if (settings.contains("max_steps")) options.maxSteps = nb::cast<std::int64_t>(settings["max_steps"]);
    return options;
}

/// python/eagle/_core.pyi says what each member is for.
class Call : detail::Pinned {
    std::string operation_;  // before the keywords, which point to it

public:
    Keywords keywords;

    /// It must not outlive `pipeline`, which is null for a call that runs at once.
    Call(std::string operation, const nb::dict& values, Pipeline* pipeline, const detail::Only* active,
         std::uint64_t firstSample, bool fresh)
        : operation_(std::move(operation)),
          keywords(operation_.c_str(), values, fresh),
          pipeline_(pipeline),
          part_{firstSample} {
        if (pipeline != nullptr && pipeline->gpu) keywords.requireDevice(*pipeline->gpu, "the pipeline");
        if (active != nullptr) {
            keywords.requireDevice(gpuOf(active->count.device), "'only'");
            part_.only = *active;
            keywords.onlyLength = part_.only->indices.length;
        }
        if (const auto rows = keywords.rowsOfFields()) {
            if (part_.only) refuse(operation_, "a call on a field of Records runs for each row, so it takes no 'only'");
            part_.only = rows;
        }
        // The streams are asked for now, since another thread may do the work.
        if (pipeline == nullptr) streams_ = keywords.currentStreams();
    }

    Outcome run(const Program& program, std::optional<std::int64_t> maxSteps, const Monitor* monitor,
                bool interruptible) {
        const plugin::Bindings bindings = keywords.bind(program, part_.firstSample);
        keywords.arrays.waits |= program.description().kind != plugin::Kind::Once;
        const RunOptions options{limitOf(maxSteps), progressOf(monitor)};
        std::optional<Outcome> outcome;
        try {
            submit(
                [&](const Target& target) { outcome = Untyped::run(program.plugin, target, bindings, options, part_); },
                interruptible ? monitor : nullptr);
        } catch (detail::FaultError& error) {
            if (outcome) error.outcome = std::make_shared<Outcome>(*outcome);  // a GPU's error comes from the wait
            throw;
        }
        return outcome.value();  // NOLINT(bugprone-unchecked-optional-access)
    }

    nb::tuple expect(const Program& program) {
        const plugin::Bindings bindings = keywords.bind(program, part_.firstSample);
        std::size_t length = 0;
        submit([&](const Target& target) {
            const detail::Operation operation = Untyped::check(program.plugin, target, bindings, part_);
            detail::Recording::of(target)->expect(operation);
            length = operation.samples.length;
        });
        const nb::dict given;
        for (const plugin::Binding& each : bindings) given[each.name.c_str()] = describe(each, program);
        const void* const listed = part_.only ? part_.only->count.memory.get() : nullptr;
        return nb::make_tuple(nb::make_tuple(length, reinterpret_cast<std::uintptr_t>(listed), part_.firstSample),
                              given);
    }

    void runExpected(const Program& program, const nb::dict& given) {
        plugin::Bindings bindings;
        for (const auto [column, binding] : given) {
            bindings.emplace_back(nb::cast<std::string>(column), nb::cast<const plugin::Binding&>(binding).bound());
        }
        const RunOptions options{1, progressOf(nullptr)};
        submit([&](const Target& target) {
            detail::Recording::of(target)->addExpected(
                [&] { Untyped::run(program.plugin, target, bindings, options, part_); });
        });
    }

    void start(const Program& program, const std::string& random) {
        const plugin::Bindings bindings = keywords.bind(program, part_.firstSample, true);
        if (!named(random).layout.empty()) refuse(operation_, "its Random must have the generator 'philox'");
        const Random streams(std::get<detail::Streams>(keywords.bound(named(random), false, part_.firstSample)));
        submit([&](const Target& target) { program.plugin.start(target, bindings, streams, part_); });
    }

    nb::tuple solve(const Program& program, const std::string& from, const std::string& to, const nb::dict& settings,
                    const Monitor* monitor, bool interruptible) {
        const plugin::Description& description = program.description();
        const plugin::Bindings bindings = keywords.bind(program, part_.firstSample);
        ode::Options options = optionsOf(settings);
        options.from = moment(named(from));
        options.to = moment(named(to));
        if (settings.contains("own_times"))
            options.saveEachAt = ownTimes(named(nb::cast<std::string>(settings["own_times"])));
        options.progress = progressOf(monitor);
        keywords.arrays.waits = true;
        std::optional<plugin::detail::AnySolution> solution;
        submit(
            [&](const Target& target) {
                solution = Untyped::solve(program.plugin, target, options, bindings, part_, !options.logRoom);
            },
            interruptible ? monitor : nullptr);
        const auto& [outcome, time, accepted, rejected, savedCount, saved, stores] =
            solution.value();  // NOLINT(bugprone-unchecked-optional-access)
        const plugin::Column& state = plugin::detail::stateOf(description);
        std::vector<plugin::detail::Rows> logs;
        logs.reserve(stores.size());
        for (const auto& store : stores) logs.push_back({store, state.type, state.components});
        return nb::make_tuple(outcome, Values{time, description.timeType, 0, false}, Values::of(accepted, false),
                              Values::of(rejected, false), Values::of(savedCount, false),
                              Values{saved.buffer, state.type, description.observed.value_or(state.components), false},
                              saved.reversed, logs);
    }

    std::optional<Values> reduce(const std::string& op, unsigned ddof, const Values* into) {
        keywords.requireSampleAxes();
        const Values column = soleArray(false);
        std::optional<Values> result;
        submit([&](const Target& target) { result = python::reduce(target, part_.only, op, ddof, column, into); });
        return result;
    }

    filtering::Scanner compact(const filtering::Scanner* into) {
        if (into != nullptr) keywords.requireDevice(gpuOf(into->device()), "'out'");
        if (part_.only) keywords.all[0].refuse("cannot be a field of Records. Pass its .values");
        const Values flags = soleArray(false);
        if (detail::sizeOf(flags.type) != 1 || flags.components > 0) {
            keywords.all[0].refuse("must have the dtype bool and the shape (n,). Pass a comparison, such as x != 0");
        }
        const auto scanner = into != nullptr ? *into : filtering::Scanner(flags.buffer.device, flags.buffer.length);
        submit([&](const Target& target) {
            detail::ScannerAccess::run(scanner, target, Handles::wrap<Array<std::uint8_t>>(flags.buffer),
                                       kernelFor(target.device(), "compaction::compactKernel<void>"));
        });
        return scanner;
    }

    void totals() {
        const Keyword& out = named("out");
        if (out.type != NumberType::Float64) out.refuse("must have the dtype float64");
        if (out.readOnly) out.refuse("is read-only");
        const auto tally = std::get<Tally>(keywords.bound(named("tally"), false, 0));
        keywords.arrays.add(out, keywords.gpu(), true);
        const Buffer buffer{deviceOf(keywords.gpu()), out.memory, out.bytes() / sizeof(double), out.bytes()};
        submit([&](const Target& target) {
            detail::submitTotals(target, tally, buffer, kernelFor(target.device(), "totalsKernel<TallyTotals>"));
        });
    }

    void receive(const Values& result) {
        const Buffer to = soleArray(true).buffer;
        if (to.bytes > result.buffer.bytes) refuse(operation_, "the array is larger than the result");
        keywords.arrays.onGpu.push_back({result.buffer.memory, result.buffer.bytes});
        submit([&](const Target&) {
            detail::copyWithin("copy", to.device, to.memory.get(), result.buffer.memory.get(), to.bytes);
        });
    }

    Values copy() {
        Values values = soleArray(false);
        const Buffer from = values.buffer;
        submit([&](const Target&) {
            values.buffer = Buffer::allocate("copy", from.device, from.length,
                                             std::max(values.components, 1) * detail::sizeOf(values.type), false);
            detail::copyWithin("copy", from.device, values.buffer.memory.get(), from.memory.get(), from.bytes);
        });
        return values;
    }

    nb::list arguments() const {
        nb::list list;
        for (const Keyword& each : keywords.all) {
            list.append(nb::make_tuple(each.name, traitsOf(each.role).name, std::string(name(each.type)),
                                       each.components, each.weak, each.object.is_valid() ? each.object : nb::none()));
        }
        return list;
    }

private:
    const Keyword& named(const std::string& name) const {
        const Keyword* const found = keywords.find(name);
        if (found == nullptr) refuse(operation_, '\'', name, "' is missing");
        return *found;
    }

    /// The Given of python/eagle/_core.pyi.
    nb::tuple describe(const plugin::Binding& binding, const Program& program) const {
        const auto given = [&](const void* address, std::size_t bytes, const std::vector<std::uint64_t>& number) {
            return nb::make_tuple(nb::cast(binding, nb::rv_policy::copy), reinterpret_cast<std::uintptr_t>(address),
                                  bytes, nb::bytes(number.data(), number.size() * sizeof(number[0])));
        };
        if (const auto* const values = std::get_if<Values>(&binding.bound())) {
            return given(values->buffer.memory.get(), values->buffer.bytes, {});
        }
        const auto* const constant = std::get_if<plugin::detail::Constant>(&binding.bound());
        if (constant == nullptr) return given(named(binding.name).object.ptr(), 0, {});
        const auto column = std::ranges::find(program.description().columns, binding.name, &plugin::Column::name);
        std::vector<std::uint64_t> number;
        for (const long double each : *constant) detail::narrow(each, column->type, &number.emplace_back());
        return given(nullptr, 0, number);
    }

    Values soleArray(bool written) {
        const Keyword& each = keywords.all.at(0);
        if (!each.isArray()) each.refuse("must be an array with a value for each sample");
        return std::get<Values>(keywords.bound(each, written));
    }

    ode::detail::Moment moment(const Keyword& each) {
        if (each.components == 0 && !each.constant.empty()) return static_cast<double>(each.constant[0]);
        if ((!each.isArray() && each.role != Role::Parameter) || each.type < NumberType::Float32 ||
            each.components > 0) {
            each.refuse("must be a number, a Scalar, or a float32 or float64 array of the shape (n,)");
        }
        ode::detail::Moment moment = 0.0;
        moment.buffer = std::get<Values>(keywords.bound(each, false)).buffer;
        moment.isFloat = each.type == NumberType::Float32;
        moment.stride = each.isArray() ? 1 : 0;
        return moment;
    }

    ode::detail::OwnTimes ownTimes(const Keyword& each) {
        if (each.type < NumberType::Float32) each.refuse("must be a float32 or float64 array");
        ode::detail::OwnTimes times;
        times.buffer = std::get<Values>(keywords.bound(each, false)).buffer;
        times.count = each.components;
        times.isFloat = each.type == NumberType::Float32;
        return times;
    }

    std::optional<Progress> progressOf(const Monitor* monitor) const {
        if (pipeline_ != nullptr) monitor = &pipeline_->monitor;
        return monitor != nullptr ? std::optional(monitor->progress()) : std::nullopt;
    }

    void submit(const std::function<void(const Target&)>& work, const Monitor* interruptible = nullptr) try {
        const int gpu = keywords.gpu();
        if (pipeline_ != nullptr) {
            pipeline_->record(gpu, work);
            pipeline_->arrays.add(keywords.arrays);
        } else {
            keywords.arrays.perform(operation_.c_str(), gpu, streams_, interruptible, [&] { work(deviceOf(gpu)); });
        }
    } catch (const ColumnError& error) {
        keywords.explain(error);
    }

    Pipeline* pipeline_;
    plugin::Part part_;
    Streams streams_;
};

}  // namespace

void defineCall(nb::module_& module) {
    const nb::class_<plugin::Binding> binding(module, "Binding");
    nb::class_<Call>(module, "Call")
        .def(nb::init<std::string, const nb::dict&, Pipeline*, const detail::Only*, std::uint64_t, bool>(),
             "operation"_a, "columns"_a, "pipeline"_a.none() = nb::none(), "only"_a.none() = nb::none(),
             "first_sample"_a = 0, "fresh"_a = false)
        .def_prop_ro("gpu", [](const Call& self) { return self.keywords.gpu(); })
        .def_prop_ro("signature",
                     [](const Call& self) {
                         const std::string key = self.keywords.signature();
                         return nb::bytes(key.data(), key.size());
                     })
        .def_prop_ro("arguments", &Call::arguments)
        .def_prop_ro("library", [](const Call& self) { return self.keywords.library(); })
        .def("require_sample_axes", [](const Call& self) { self.keywords.requireSampleAxes(); })
        .def("run", &Call::run, "program"_a, "max_steps"_a.none(), "monitor"_a.none(), "interruptible"_a)
        .def("expect", &Call::expect)
        .def("run_expected", &Call::runExpected)
        .def("start", &Call::start)
        .def("solve", &Call::solve, "program"_a, "start"_a, "end"_a, "settings"_a, "monitor"_a.none(),
             "interruptible"_a)
        .def("reduce", &Call::reduce, "op"_a, "ddof"_a, "into"_a.none())
        .def("compact", &Call::compact, "into"_a.none())
        .def("totals", &Call::totals)
        .def("receive", &Call::receive)
        .def("copy", &Call::copy);
}

}  // namespace eagle::python
