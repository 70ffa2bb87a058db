// eagle build: finds the compilers and the headers, and has a plugin made.
//
// EAGLE's headers come from ../include beside the program, or else from the source tree that it was built from.
#include <eagle/plugin/detail/Build.h>
#include <unistd.h>

#include <csignal>

#include "Words.h"

namespace eagle::command {
namespace {

/// A program's path, or else words such as "ccache g++". No shell sees them.
std::vector<std::string> wordsOf(std::string_view option, const std::string& command) {
    if (access(command.c_str(), X_OK) == 0) return {command};
    std::vector<std::string> words = split(command, ' ');
    if (words.empty()) misuse(option, "the command is empty");
    return words;
}

OptionValue findNvcc() {
    if (OptionValue named = environment("CUDACXX")) return named;
    std::vector<std::string> places = split(environment("PATH").value_or(""), ':');
    for (std::string& place : places) place += "/nvcc";
    places.insert(places.end(), {EAGLE_TOOLKIT_NVCC, "/usr/local/cuda/bin/nvcc"});
    for (const std::string& place : places) {
        if (access(place.c_str(), X_OK) == 0) return place;
    }
    return std::nullopt;
}

std::filesystem::path findHeaders() {
    const auto installed = std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / "include";
    for (const std::filesystem::path& folder : {installed, std::filesystem::path(EAGLE_SOURCE_HEADERS)}) {
        if (exists(folder / "eagle/plugin.h")) return folder;
    }
    detail::fail("building", "EAGLE's headers are in neither ", installed, " nor \"", EAGLE_SOURCE_HEADERS, '"');
}

/// Ctrl-C reaches the compilers too. This process outlives them, to remove their files, and then dies of it.
std::string buildUnlessInterrupted(const plugin::detail::Recipe& recipe) {
    static volatile std::sig_atomic_t interrupted = 0;
    if (std::signal(SIGINT, [](int) { interrupted = 1; }) == SIG_IGN) std::signal(SIGINT, SIG_IGN);
    try {
        return plugin::detail::build(recipe);
    } catch (const Error&) {
        std::signal(SIGINT, SIG_DFL);
        if (interrupted != 0) std::raise(SIGINT);
        throw;
    }
}

}  // namespace

int perform(const BuildRequest& request) {
    plugin::detail::Recipe recipe{request.source, request.output, {}};
    recipe.depfile = request.depfile.value_or("");
    for (const std::string& architecture : request.gpuArchitectures) {
        const std::string digits = architecture.substr(architecture.starts_with("sm_") ? 3 : 0);
        recipe.gpuArchitectures.push_back(static_cast<int>(numberIn("--gpu-arch", digits, NumberType::UInt16)));
    }

    plugin::detail::Toolchain& tools = recipe.toolchain;
    tools.headers = findHeaders();
    tools.cxx = wordsOf("--cxx", request.cxx.value_or(environment("CXX").value_or("c++")));
    if (const OptionValue nvcc = request.nvcc ? request.nvcc : findNvcc(); nvcc && !request.noGpu) {
        tools.nvcc = wordsOf("--nvcc", *nvcc);
    } else if (!request.gpuArchitectures.empty()) {
        detail::fail("--gpu-arch", "nvcc was not found; name it with --nvcc");
    } else if (!request.noGpu) {
        note("nvcc was not found, so the plugin will run on CPUs alone");
    }
    tools.includes.assign(request.includes.begin(), request.includes.end());
    tools.definitions = request.defines;
    std::cerr << buildUnlessInterrupted(recipe);
    return 0;
}

}  // namespace eagle::command
