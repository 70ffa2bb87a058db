// Loading a plugin, and its three kinds of call.
#include <eagle/plugin/detail/CpuVariants.h>
#include <eagle/plugin/detail/Folder.h>
#include <eagle/plugin/detail/Untyped.h>

#include "Names.h"
#include "Solve.h"

namespace eagle::plugin {
namespace detail {
namespace {

using eagle::detail::fail;

/// The line on which two descriptions first differ, as their manifests would have it; empty if they agree.
std::string differenceOf(const Description& stated, const Description& declared) {
    std::istringstream first(toJson({.builtWith = {}, .description = stated, .files = {}}));
    std::istringstream second(toJson({.builtWith = {}, .description = declared, .files = {}}));
    for (std::string a, b; std::getline(first >> std::ws, a) && std::getline(second >> std::ws, b);) {
        if (a != b) return eagle::detail::text('`', a, "` where its code has `", b, '`');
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
    const auto placed = eagle::detail::Handles::wrap<Target>(std::move(destination));
    return part.only ? Binder(code.name.c_str(), placed, *part.only) : Binder(code.name.c_str(), placed);
}

void checkIndices(const Binder& binder) {
    if (binder.length() == 0 || binder.length() - 1 <= UINT64_MAX - binder.firstSample()) return;
    fail(binder.operation.name, binder.length(), " samples from index ", binder.firstSample(),
         " on would pass the last index; was firstSample negative?");
}

void requireOde(const Code& code) {
    if (code.description.kind != Kind::Ode) fail(code.name, "it is not an ODE, so call run, not solve");
}

Invocation bindBody(const std::shared_ptr<const Code>& code, Binder& binder, const Bindings& bindings) {
    Arguments arguments(*code, binder, bindings);
    for (std::size_t k = 0; k < code->description.columns.size(); ++k) arguments.addColumn(k);
    checkIndices(binder);
    return {code, false, std::move(arguments.words)};
}

}  // namespace

Plugin Untyped::load(std::string name, Description description, std::string_view cpuLibrary, std::string cpuVariant,
                     std::vector<std::string> gpuImages) {
    checkDescription(description, name);
    auto cpu = cpuLibrary.empty() ? nullptr : std::make_unique<CpuLibrary>(cpuLibrary, name);
    if (const std::string difference = cpu ? differenceOf(description, cpu->description()) : ""; !difference.empty()) {
        fail(name, "its manifest has been altered: it has ", difference);
    }
    std::vector<std::string> labels;
    labels.reserve(description.columns.size());
    for (const Column& column : description.columns) labels.push_back(name + ", table " + inQuotes(column.name));
    return Plugin(
        std::shared_ptr<const Code>(new Code{std::move(name), std::move(description), std::move(labels),
                                             std::move(cpuVariant), std::move(cpu), GpuLibrary(std::move(gpuImages))}));
}

Outcome Untyped::run(const Plugin& plugin, const Target& target, const Bindings& bindings, const RunOptions& options,
                     const Part& part) {
    const Code& code = *plugin.code_;
    if (code.description.kind == Kind::Ode) fail(code.name, "it is an ODE, so call solve, not run");
    Binder binder = binderFor(code, target, part);
    Invocation invocation = bindBody(plugin.code_, binder, bindings);
    if (code.description.kind == Kind::UntilDone) return submitUntilDone(binder, std::move(invocation), options);
    submitOnce(binder, std::move(invocation), options.progress);
    return {Array<Status>(target.device(), 0), Array<std::uint32_t>(target.device(), 0)};
}

AnySolution Untyped::solve(const Plugin& plugin, const Target& target, const ode::Options& options,
                           const Bindings& bindings, const Part& part) {
    requireOde(*plugin.code_);
    Binder binder = binderFor(*plugin.code_, target, part);
    return submitSolve(binder, bindBody(plugin.code_, binder, bindings), options);
}

}  // namespace detail

Plugin Plugin::load(const std::filesystem::path& folder, std::string_view cpuVariant) {
    auto [manifest, contents] = detail::readFolder(folder);
    const std::size_t library = detail::chooseLibrary(manifest.files, cpuVariant, folder.string());
    std::vector<std::string> gpuImages;
    for (std::size_t k = 0; k < contents.size(); ++k) {
        if (manifest.files[k].target == "cuda") gpuImages.push_back(std::move(contents[k]));
    }
    if (contents[library].empty()) detail::fail((folder / manifest.files[library].path).string(), "the file is empty");
    return detail::Untyped::load(folder.string(), std::move(manifest.description), contents[library],
                                 manifest.files[library].variant, std::move(gpuImages));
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
    detail::Arguments arguments(*code_, binder, bindings);
    arguments.addIndex();
    arguments.addRandom("the starting body's Random", random);
    for (std::size_t k = 0; k < description().columns.size(); ++k) {
        const Role role = description().columns[k].role;
        if (role <= Role::Table && role != Role::Output) arguments.addColumn(k, true);
    }
    detail::checkIndices(binder);
    detail::submitOnce(binder, {code_, true, std::move(arguments.words)});
}

detail::AnySolution Plugin::solveAny(const Target& target, const ode::Options& options, const detail::Values& y,
                                     Bindings bindings, const Part& part) const {
    detail::requireOde(*code_);
    bindings.emplace_back(detail::stateOf(description()).name, y);
    detail::AnySolution solution = detail::Untyped::solve(*this, target, options, bindings, part);
    if (description().timeType == NumberType::Float32) solution.time = detail::asDoubles(target, solution.time);
    return solution;
}

}  // namespace eagle::plugin
