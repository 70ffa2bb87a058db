// Loads a deployed body, and runs it on arrays that are bound by name. Link eagle::plugin.
#pragma once

#include <eagle/ode/Options.h>
#include <eagle/ode/Solution.h>
#include <eagle/plugin/Binding.h>
#include <eagle/plugin/Description.h>

#include <filesystem>

namespace eagle::plugin {

/// Which samples a call is about.
struct Part {
    /// The index, in the whole ensemble, of the arrays' first sample. Index columns and a tally's batches follow it,
    /// and each Random must have been made with the same. Left at 0, it is that of the target, which may be a Chunk.
    std::uint64_t firstSample = 0;
    std::optional<eagle::detail::Only> only = std::nullopt;  ///< restricts the call to the samples of `only(scanner)`
};

class Plugin;

namespace detail {

struct Code;
struct Folder;

using ode::detail::AnySolution;

/// A plugin as the command and the Python package use it, which learn its types only at run time.
struct Untyped {
    /// Loads code from memory. Either kind may be empty. A CPU library must declare just what `description` does.
    /// Errors, also those of later calls, start with `name`.
    static Plugin load(std::string name, Description description, std::string_view cpuLibrary, std::string cpuVariant,
                       std::vector<std::string> gpuImages);

    /// As Plugin::load, for a folder that has been read.
    static Plugin load(const std::filesystem::path& path, const Folder& folder, std::string_view cpuVariant);

    /// As Plugin::run, but a body that runs once takes a Progress too. When that is cancelled, a CPU leaves out the
    /// samples that it has not reached.
    static Outcome run(const Plugin& plugin, const Target& target, const Bindings& bindings, const RunOptions& options,
                       const Part& part = {});

    /// Refuses the bindings that `run` would, and returns what it would touch, without any work. It needs no code.
    static eagle::detail::Operation check(const Plugin& plugin, const Target& target, const Bindings& bindings,
                                          const Part& part);

    /// As Plugin::solve, with the state among the bindings. With `logsAreOptional`, a log that finds no room is an
    /// error only for those who read it.
    static AnySolution solve(const Plugin& plugin, const Target& target, const ode::Options& options,
                             const Bindings& bindings, const Part& part = {}, bool logsAreOptional = false);
};

}  // namespace detail

/// A loaded plugin. It is a cheap shared handle. Its code stays loaded while any handle, queued call or recorded call
/// uses it, and its folder may be replaced meanwhile. On a GPU, its work is queued on the device's stream, which may be
/// the caller's own.
class Plugin {
public:
    /// Checks every file of the folder, and only then loads its code, which is trusted as any program is. `cpuVariant`
    /// is "baseline", "avx2" or "avx512"; without one, it is the widest that this machine runs.
    ///
    /// Before any code is loaded, it throws for a newer version, a malformed or oversized manifest, a path that leaves
    /// the folder, a missing, cut or altered file, or a variant that this processor cannot run. It then throws if the
    /// manifest's columns differ from the code's, or if the code needs a newer C or C++ runtime, whose version it
    /// names.
    static Plugin load(const std::filesystem::path& folder, std::string_view cpuVariant = {});

    /// What the plugin declares.
    const Description& description() const;

    /// The CPU variant that was loaded.
    const std::string& cpuVariant() const;

    /// Whether the plugin was built for GPUs too.
    bool hasGpuCode() const;

    /// Runs the body as runUntilDone does, if it returns whether it is done. Otherwise it runs as under forEach: it
    /// refuses a Progress, and the outcome's arrays are empty. Every column needs a binding, save an index, a stack,
    /// and a parameter with a default.
    ///
    /// Before it runs, it throws for a missing or unknown column, for a wrong type, width or length, and for an ODE. An
    /// exception that the body throws on a CPU arrives as an Error with its text.
    Outcome run(const Target& target, const Bindings& bindings, const RunOptions& options = {},
                const Part& part = {}) const;

    /// Fills the state, input and row columns by the starting body, which draws from `random`. It takes the same
    /// bindings as run, and throws if the plugin has no starting body.
    void start(const Target& target, const Bindings& bindings, const Random& random, const Part& part = {}) const;

    /// Solves as ode::solve does. `y` is the state column, and `bindings` are the others. With an observer, name what
    /// it saves, as in `solve<State, Seen>`. Throws for bindings as run does, and if the plugin is no ODE or saves
    /// another number of components than `Seen` has.
    template <class State, class Seen = State>
    [[nodiscard]] ode::SavedSolution<State, Seen> solve(const Target& target, const ode::Options& options,
                                                        const Array<State>& y, const Bindings& bindings = {},
                                                        const Part& part = {}) const {
        static_assert(std::is_same_v<aether::detail::Component<Seen>, aether::detail::Component<State>>,
                      "what an observer saves is a number of the state's type, or a Vec of them");
        return ode::SavedSolution<State, Seen>(solveAny(target, options, detail::Values::of(y, true),
                                                        aether::detail::componentCount<Seen>, bindings, part));
    }

private:
    friend struct detail::Untyped;

    explicit Plugin(std::shared_ptr<const detail::Code> code) : code_(std::move(code)) {}

    /// Its times are doubles.
    detail::AnySolution solveAny(const Target& target, const ode::Options& options, const detail::Values& y,
                                 std::size_t seen, Bindings bindings, const Part& part) const;

    eagle::detail::Shared<const detail::Code> code_;
};

}  // namespace eagle::plugin
