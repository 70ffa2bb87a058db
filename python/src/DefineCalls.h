// Calls and pipelines, as Python sees them.
#pragma once

#include "Call.h"
#include "DefineObjects.h"

namespace eagle::python {

inline nb::list argumentsOf(const Call& call) {
    nb::list arguments;
    for (const Given& each : call.columns.given) {
        arguments.append(nb::make_tuple(each.name, kindNames.at(static_cast<int>(each.kind)),
                                        std::string(name(each.type)), each.components, each.weak,
                                        each.object.is_valid() ? each.object : nb::none()));
    }
    return arguments;
}

/// That of the first array on the call's device.
inline nb::object libraryOf(const Call& call) {
    for (const Given& each : call.columns.given) {
        if (each.library != nullptr && each.gpu) return each.library->self;
    }
    return nb::none();
}

inline nb::tuple solve(Call& call, const Plugin& program, const std::string& from, const std::string& to,
                       const nb::dict& settings, const Watch* watch, bool interruptible) {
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
    if (settings.contains("max_steps")) options.maxSteps = nb::cast<std::int64_t>(settings["max_steps"]);
    const auto solution = call.solve(program, from, to, options, {watch, interruptible});
    const auto& state = plugin::detail::stateOf(program.description());
    return nb::make_tuple(solution.outcome, Values{solution.time, program.description().timeType, 0, false},
                          Values::of(solution.accepted, false), Values::of(solution.rejected, false),
                          Values::of(solution.savedCount, false),
                          Values{solution.states.buffer, state.type, state.components, false},
                          solution.states.reversed);
}

inline MaxSteps limitOf(std::optional<std::int64_t> chosen) { return chosen ? MaxSteps(*chosen) : MaxSteps(); }

inline void defineCalls(nb::module_& module) {
    nb::class_<Pipeline>(module, "Pipeline")
        .def(nb::init<std::optional<int>>(), "gpu"_a.none())
        .def_ro("gpu", &Pipeline::gpu)
        .def_ro("watch", &Pipeline::watch)
        .def_prop_ro("waits", [](const Pipeline& self) { return self.launch.waits; })
        .def("open", &Pipeline::open)
        .def("abandon", &Pipeline::abandon)
        .def(
            "close_loop",
            [](Pipeline& self, std::optional<std::int64_t> passes, const std::optional<Values>& condition) {
                const LoopOutcome outcome = self.closeLoop(limitOf(passes), condition);
                return std::tuple(valuesOf(outcome.status, NumberType::UInt8), Values::of(outcome.steps, false, true));
            },
            "passes"_a.none(), "condition"_a.none())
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
        .def("require_one_length",
             [](Call& self) {
                 for (const Given& each : self.columns.given) {
                     if (each.kind == Kind::Array) self.columns.requireLength(each);
                 }
                 for (const Given& each : self.columns.given) self.columns.requireSampleAxis(each);
             })
        .def(
            "run",
            [](Call& self, const Plugin& program, std::optional<std::int64_t> maxSteps, const Watch* watch,
               bool interruptible) { return self.run(program, limitOf(maxSteps), {watch, interruptible}); },
            "program"_a, "max_steps"_a.none(), "watch"_a.none(), "interruptible"_a)
        .def("start", &Call::start)
        .def("solve", solve, "program"_a, "start"_a, "end"_a, "settings"_a, "watch"_a.none(), "interruptible"_a)
        .def("reduce", &Call::reduce, "op"_a, "ddof"_a, "into"_a.none())
        .def("compact", &Call::compact, "into"_a.none())
        .def("receive", &Call::receive);
}

}  // namespace eagle::python
