// What the user asked for, as it was typed.
#pragma once

#include <eagle/core/Error.h>

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace eagle::command {

/// A fault of the command line, which has an exit status of its own.
class UsageError : public Error {
public:
    using Error::Error;
};

template <class... Parts> [[noreturn]] void misuse(std::string_view option, const Parts&... cause) {
    throw UsageError(option, detail::text(cause...));
}

using OptionValue = std::optional<std::string>;

struct InfoRequest {};

struct InspectRequest {
    std::string plugin;
};

struct BuildRequest {
    std::string source;
    std::string output;
    std::vector<std::string> includes;
    std::vector<std::string> defines;
    std::vector<std::string> gpuArchitectures;
    OptionValue cxx;
    OptionValue nvcc;
    OptionValue depfile;
    bool noGpu = false;
};

struct RunRequest {
    std::string plugin;
    OptionValue input;
    OptionValue decimal;
    OptionValue columns;
    OptionValue samples;
    OptionValue output;
    OptionValue format;
    std::vector<std::string> sets;
    std::vector<std::string> tables;
    std::vector<std::string> tallies;
    std::vector<std::string> records;
    std::vector<std::string> stacks;
    OptionValue statistics;
    OptionValue maxSteps;
    OptionValue seed;
    OptionValue device;
    OptionValue threads;
    OptionValue cpuVariant;
    OptionValue chunk;
    OptionValue checkpoint;
    bool restart = false;
    bool noMpi = false;
};

using Request = std::variant<InfoRequest, InspectRequest, BuildRequest, RunRequest>;

/// Each returns the exit status.
int perform(const InfoRequest& request);
int perform(const InspectRequest& request);
int perform(const BuildRequest& request);
int perform(const RunRequest& request);

/// Ends the program after --help or --version, with status 0, or after a mistake, with status 2.
Request parseCommandLine(int argc, char** argv);

}  // namespace eagle::command
