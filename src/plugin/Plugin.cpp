// Loading a plugin, and its three kinds of call.
#include <eagle/ode/detail/Prepare.h>
#include <eagle/plugin/detail/CpuVariants.h>
#include <eagle/plugin/detail/Manifest.h>

#include "Abi1.h"
#include "Arguments.h"
namespace eagle::plugin {
namespace detail {
namespace {

/// The line on which two descriptions first differ, as their manifests would have it; empty if they agree.
std::string differenceOf(const Description& stated, const Description& declared) {
    std::istringstream first(toJson({.builtWith = {}, .description = stated, .files = {}}));
    std::istringstream second(toJson({.builtWith = {}, .description = declared, .files = {}}));
    for (std::string a, b; std::getline(first >> std::ws, a) && std::getline(second >> std::ws, b);) {
        if (a != b) return text('`', a, "` where its code has `", b, '`');
    }
    return {};
}

/// The wanted variant's place among the files, or else the widest that runs here.
std::size_t chooseLibrary(const std::vector<File>& files, std::string_view wanted, const std::string& origin) {
    const std::string architecture = cpuArchitecture();
    std::optional<std::size_t> choice;
    std::vector<std::string> usable;
    for (const std::string& variant : runnableCpuVariants()) {
        const auto file = std::ranges::find_if(files, [&](const File& each) {
            return each.target == "cpu" && each.architecture == architecture && each.variant == variant;
        });
        if (file == files.end()) continue;
        usable.push_back(variant);
        if (wanted.empty() || wanted == variant) choice = file - files.begin();
    }
    if (usable.empty()) fail(origin, "it has no code that this ", architecture, " processor runs; build it again here");
    if (!choice)
        fail(origin, "it has no CPU variant ", inQuotes(wanted), " that this processor runs; there is ",
             joined(usable));
    return *choice;
}

Binder binderFor(const Code& code, const Target& target, const Part& part) {
    eagle::detail::Destination destination = eagle::detail::destinationOf(target);
    if (part.firstSample != 0) destination.firstSample = part.firstSample;
    return {code.name.c_str(), eagle::detail::Handles::wrap<Target>(std::move(destination)), part.only};
}

void requireOde(const Code& code) {
    if (code.description.kind != Kind::Ode) fail(code.name, "it is not an ODE, so call run, not solve");
}

std::size_t savedWidthOf(const Description& description) {
    return std::max(description.observed.value_or(stateOf(description).components), 1);
}

/// The solve's slot goes before the columns', but is made after they have been checked.
template <class Real, class Time>
AnySolution solveIn(const std::shared_ptr<const Code>& loaded, Binder& binder, const Slots& columns,
                    const ode::Options& options, bool logsAreOptional) {
    const Code& code = *loaded;
    const Description& description = code.description;
    const std::size_t components = widthOf(stateOf(description));
    if (code.abi() == 1 && std::isinf(options.to.value))
        fail(code.name, "it was built before a span could be infinite. Build it again");
    if (code.abi() == 1 && options.saveEachAt.buffer)
        fail(code.name, "it was built before samples could have output times of their own. Build it again");
    ode::detail::SolvePlan<Real, Time> plan(binder, options,
                                            {description.method.c_str(),
                                             description.adaptive,
                                             isStiff(description),
                                             description.stops,
                                             true,
                                             components,
                                             components * sizeof(Real),
                                             savedWidthOf(description) * sizeof(Real),
                                             {code.logRows, logsAreOptional}},
                                            binder.length());
    if (code.abi() == 1) abi1::adapt(plan.slot, code, options);
    Slots slots;
    slots.add(plan.slot);
    if (code.abi() == 1) slots.words.resize(offsetof(EagleSolveSlot, ownTimes) / sizeof(slots.words[0]));
    slots.add(std::span(plan.absTol));
    slots.add(std::span(columns.words));
    return plan.submit(programOf(loaded, binder, std::move(slots.words)));
}

}  // namespace

Plugin Untyped::load(std::string name, Description description, std::string_view cpuLibrary, std::string cpuVariant,
                     std::vector<std::string> gpuImages) {
    checkDescription(description, name, false);
    auto cpu = cpuLibrary.empty() ? nullptr : std::make_unique<CpuLibrary>(cpuLibrary, name);
    if (const std::string difference = cpu ? differenceOf(description, cpu->description()) : ""; !difference.empty()) {
        fail(name, "its manifest has been altered: it has ", difference);
    }
    std::vector<std::string> labels;
    labels.reserve(description.columns.size());
    for (const Column& column : description.columns) {
        labels.push_back(
            text(name, ", ", traitsOf(column).isIndexed ? "row" : traitsOf(column).name, ' ', inQuotes(column.name)));
    }
    return Plugin(
        std::shared_ptr<const Code>(new Code{std::move(name), std::move(description), std::move(labels),
                                             std::move(cpuVariant), std::move(cpu), GpuLibrary(std::move(gpuImages))}));
}

Plugin Untyped::load(const std::filesystem::path& path, const Folder& folder, std::string_view cpuVariant) {
    const auto& [manifest, contents] = folder;
    const std::size_t library = chooseLibrary(manifest.files, cpuVariant, path);
    std::vector<std::string> gpuImages;
    for (std::size_t k = 0; k < contents.size(); ++k) {
        if (manifest.files[k].target == "cuda") gpuImages.push_back(contents[k]);
    }
    if (contents[library].empty()) fail((path / manifest.files[library].path).string(), "the file is empty");
    return load(path, manifest.description, contents[library], manifest.files[library].variant, std::move(gpuImages));
}

Outcome Untyped::run(const Plugin& plugin, const Target& target, const Bindings& bindings, const RunOptions& options,
                     const Part& part) {
    const Code& code = *plugin.code_;
    if (code.description.kind == Kind::Ode) fail(code.name, "it is an ODE, so call solve, not run");
    Binder binder = binderFor(code, target, part);
    Slots slots = Arguments(code, binder, bindings).ofBody(orderKernelOf(code, binder.device()));
    Program program = programOf(plugin.code_, binder, std::move(slots.words));
    if (code.description.kind == Kind::UntilDone) return submitUntilDone(binder, std::move(program), options);
    submitOnce(binder, std::move(program), options.progress);
    return {Array<Status>(target.device(), 0), Array<std::uint32_t>(target.device(), 0)};
}

eagle::detail::Operation Untyped::check(const Plugin& plugin, const Target& target, const Bindings& bindings,
                                        const Part& part) {
    Binder binder = binderFor(*plugin.code_, target, part);
    Arguments(*plugin.code_, binder, bindings).ofBody();
    binder.operation.samples.length = binder.length();
    return std::move(binder.operation);
}

AnySolution Untyped::solve(const Plugin& plugin, const Target& target, const ode::Options& options,
                           const Bindings& bindings, const Part& part, bool logsAreOptional) {
    const Code& code = *plugin.code_;
    requireOde(code);
    Binder binder = binderFor(code, target, part);
    auto solve =
        stateOf(code.description).type == NumberType::Float32 ? solveIn<float, double> : solveIn<double, double>;
    if (code.description.timeType == NumberType::Float32) solve = solveIn<float, float>;
    return solve(plugin.code_, binder, Arguments(code, binder, bindings).ofBody(), options, logsAreOptional);
}

}  // namespace detail

Plugin Plugin::load(const std::filesystem::path& folder, std::string_view cpuVariant) {
    return detail::Untyped::load(folder, detail::readFolder(folder), cpuVariant);
}

const Description& Plugin::description() const { return code_->description; }
const std::string& Plugin::cpuVariant() const { return code_->cpuVariant; }
bool Plugin::hasGpuCode() const { return !code_->gpu.empty(); }

Outcome Plugin::run(const Target& target, const Bindings& bindings, const RunOptions& options, const Part& part) const {
    if (description().kind == Kind::Once && options.progress) {
        detail::fail(code_->name, "its body runs once, so no Progress can follow or cancel it");
    }
    return detail::Untyped::run(*this, target, bindings, options, part);
}

void Plugin::start(const Target& target, const Bindings& bindings, const Random& random, const Part& part) const {
    if (!description().hasStart) detail::fail(code_->name, "it has no starting body");
    detail::Binder binder = detail::binderFor(*code_, target, part);
    detail::Slots slots = detail::Arguments(*code_, binder, bindings).ofStart(random);
    submitOnce(binder, programOf(code_, binder, std::move(slots.words), true));
}

detail::AnySolution Plugin::solveAny(const Target& target, const ode::Options& options, const detail::Values& y,
                                     std::size_t seen, Bindings bindings, const Part& part) const {
    detail::requireOde(*code_);
    const bool saves = !options.saveAt.empty() || options.saveEachAt.buffer;
    if (const std::size_t width = detail::savedWidthOf(description()); saves && seen != width) {
        detail::fail(code_->name, "it saves ", width, " numbers, not ", seen,
                     ". Name their type, as in solve<State, Seen>");
    }
    bindings.emplace_back(detail::stateOf(description()).name, y);
    detail::AnySolution solution = detail::Untyped::solve(*this, target, options, bindings, part);
    if (description().timeType == NumberType::Float32) solution.time = detail::abi1::asDoubles(target, solution.time);
    return solution;
}

}  // namespace eagle::plugin
