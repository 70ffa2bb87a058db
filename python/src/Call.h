// One call from Python: its columns, and the work that it runs or records.
#pragma once

#include "Columns.h"
#include "Pipeline.h"

namespace eagle::python {

/// How a long run is followed. Both are unset on a thread that hears no Ctrl-C.
struct Watching {
    const Watch* watch = nullptr;
    bool interruptible = false;
};

class Call {
    std::string operation_;  // before the columns, which point to it

public:
    Columns columns;

    /// It must not outlive `pipeline`, which is null for a call that runs at once.
    Call(std::string operation, const nb::dict& values, Pipeline* pipeline, const filtering::Scanner* active,
         std::uint64_t firstSample, bool fresh)
        : operation_(std::move(operation)),
          columns(operation_.c_str(), values, fresh),
          pipeline_(pipeline),
          part_{firstSample} {
        if (pipeline != nullptr && pipeline->gpu) columns.requireDevice(*pipeline->gpu, "the pipeline");
        if (active != nullptr) {
            columns.requireDevice(gpuOf(active->device()), "only", "'");
            part_.only = only(*active);
            columns.onlyLength = part_.only->indices.length;
        }
        // Asked for now, since another thread may do the work.
        Launch all;
        for (const Given& each : columns.given) {
            if (each.library != nullptr && each.gpu) all.add(each.library);
        }
        if (pipeline == nullptr) streams_ = all.currentStreams(columns.gpu());
    }

    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;

    Outcome run(const plugin::Plugin& program, MaxSteps maxSteps, Watching watching) {
        const plugin::Bindings bindings = bind(program);
        columns.launch.waits |= program.description().kind != plugin::Kind::Once;
        const RunOptions options{maxSteps, progressFor(watching)};
        std::optional<Outcome> queued;
        try {
            return submit(watching, [&](const Target& target) {
                return queued.emplace(Untyped::run(program, target, bindings, options, part_));
            });
        } catch (detail::FaultError& error) {
            if (queued) error.outcome = std::make_shared<Outcome>(*queued);  // a GPU's error comes from the wait
            throw;
        }
    }

    void start(const plugin::Plugin& program, const std::string& random) {
        const plugin::Bindings bindings = bind(program, true);
        const auto streams = std::get<Random>(columns.bound(named(random), false, part_.firstSample));
        submit({}, [&](const Target& target) { return program.start(target, bindings, streams, part_), true; });
    }

    /// `from` and `to` name the columns that hold the times.
    plugin::detail::AnySolution solve(const plugin::Plugin& program, const std::string& from, const std::string& to,
                                      ode::Options options, Watching watching) {
        const plugin::Bindings bindings = bind(program);
        options.from = moment(named(from));
        options.to = moment(named(to));
        options.progress = progressFor(watching);
        columns.launch.waits = true;
        return submit(watching,
                      [&](const Target& target) { return Untyped::solve(program, target, options, bindings, part_); });
    }

    Values reduce(const std::string& op, unsigned ddof, const Values* into) {
        columns.requireSampleAxis(columns.given.at(0));
        const Values column = soleArray(false);
        return submit({},
                      [&](const Target& target) { return python::reduce(target, part_.only, op, ddof, column, into); });
    }

    filtering::Scanner compact(const filtering::Scanner* into) {
        if (into != nullptr) columns.requireDevice(gpuOf(into->device()), "out", "'");
        const Values flags = soleArray(false);
        if (detail::sizeOf(flags.type) != 1 || flags.components > 0) {
            columns.given[0].refuse("must have the dtype bool and the shape (n,). Pass a comparison, such as x != 0");
        }
        const auto scanner = into != nullptr ? *into : filtering::Scanner(flags.buffer.device, flags.buffer.length);
        return submit({},
                      [&](const Target& target) { return python::compact(target, scanner, flags.buffer), scanner; });
    }

    /// Fills a GPU array from the start of a result.
    void receive(const Values& result) {
        const Buffer to = soleArray(true).buffer;
        if (to.bytes > result.buffer.bytes) refuse(operation_, "the array is larger than the result");
        columns.launch.arrays.push_back({result.buffer.memory, result.buffer.bytes});
        submit({}, [&](const Target&) {
            return detail::copyOnGpu("copy", to.device, to.memory.get(), result.buffer.memory.get(), to.bytes), true;
        });
    }

private:
    const Given& named(const std::string& name) const {
        const Given* const found = columns.find(name);
        if (found == nullptr) refuse(operation_, '\'', name, "' is missing");
        return *found;
    }

    void checkOnly(std::size_t length) const {
        if (columns.onlyLength.value_or(length) == length) return;
        refuse(operation_, "'only' was made from flags of the length ", columns.onlyLength.value_or(0),
               ", but the columns have ", length, ". Make it from a flag for each sample");
    }

    plugin::Bindings bind(const plugin::Plugin& program, bool writesInputs = false) {
        plugin::Bindings bindings = columns.bind(program.description(), part_.firstSample, writesInputs);
        const std::optional<std::size_t> length = columns.length();
        if (!length)
            refuse(operation_,
                   "no column says how many samples there are: pass an array that the kernel uses, or a Random with a "
                   "size");
        checkOnly(*length);
        return bindings;
    }

    Values soleArray(bool writes) {
        const Given& each = columns.given.at(0);
        if (each.kind != Kind::Array) each.refuse("must be an array with a value for each sample");
        checkOnly(each.length.value_or(0));
        return std::get<Values>(columns.bound(each, writes));
    }

    ode::detail::Moment moment(const Given& each) {
        if (each.components == 0 && !each.constant.empty()) return static_cast<double>(each.constant[0]);
        if (each.kind > Kind::Scalar || each.type < NumberType::Float32 || each.components > 0) {
            each.refuse("must be a number, a Scalar, or a float32 or float64 array of the shape (n,)");
        }
        if (each.length) columns.requireLength(each);
        ode::detail::Moment moment = 0.0;
        moment.buffer = std::get<Values>(columns.bound(each, false)).buffer;
        moment.isFloat = each.type == NumberType::Float32;
        moment.stride = each.kind == Kind::Array ? 1 : 0;
        return moment;
    }

    std::optional<Progress> progressFor(Watching watching) const {
        const Watch* const watch = pipeline_ != nullptr ? &pipeline_->watch : watching.watch;
        return watch != nullptr ? std::optional(watch->progress()) : std::nullopt;
    }

    template <class Work> std::invoke_result_t<Work, Target> submit(Watching watching, const Work& work) {
        std::optional<std::invoke_result_t<Work, Target>> result;
        if (pipeline_ != nullptr) {
            pipeline_->record(columns.gpu(), [&](const Target& target) { result = work(target); });
            pipeline_->include(columns.launch);
        } else {
            const Device& device = deviceOf(columns.gpu());
            columns.launch.perform(operation_.c_str(), device, streams_,
                                   watching.interruptible ? watching.watch : nullptr, [&] { result = work(device); });
        }
        return std::move(result).value();  // NOLINT(bugprone-unchecked-optional-access)
    }

    Pipeline* pipeline_;
    plugin::Part part_;
    Streams streams_;
};

}  // namespace eagle::python
