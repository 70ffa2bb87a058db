#include "CommandLine.h"

#include <eagle/core/Version.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <cstdlib>

namespace eagle::command {
namespace {

constexpr const char* exitStatuses = R"(Exit status:
  0        it worked
  1        a file, plugin, compiler or device failed
  2        the command line is wrong
  3        the output is complete, but some rows did not finish
  128 + N  signal N ended it, as Ctrl-C (130) or a closed pipe (141) does)";

constexpr const char* runNotes = R"(An input is text, with commas, semicolons, tabs or blanks, or NumPy .npy, and may
be packed with gzip; - is standard input or output. The output is CSV or .npy. It
has every input column, updated, then the plugin's outputs, steps and status, and
appears whole or not at all. Run on it again, eagle goes on with the rows that did
not finish. `eagle inspect PLUGIN` lists the columns and parameters.

--samples prints each column's mean, deviation and range, and needs no output.
Under mpirun or srun, the ranks share the samples and write one output.

Examples:
  eagle run fall.eagle --input drops.csv --output landed.csv --set dt=0.001
  eagle run walk.eagle --samples 1e6 --seed 7 --tally visits=visits.csv
  mpirun -n 8 eagle run walk.eagle --samples 1e10 --checkpoint saved

)";

CLI::Option* add(CLI::App* command, const char* name, const char* kind, OptionValue& text, const char* help) {
    const auto keep = [&text](const std::string& given) { text = given; };
    return command->add_option_function<std::string>(name, keep, help)->type_name(kind);
}

/// An option that may be repeated, with one value each time.
CLI::Option* add(CLI::App* command, const char* name, const char* kind, std::vector<std::string>& list,
                 const char* help) {
    return command->add_option(name, list, help)->type_name(kind)->allow_extra_args(false);
}

std::string complaint(const CLI::App* app, const CLI::Error& error) {
    const std::vector<CLI::App*> named = app->get_subcommands();
    const std::string command = named.empty() ? "" : named.front()->get_name() + ' ';
    return detail::text("eagle: ", error.what(), "; see `eagle ", command, "--help`\n");
}

CLI::App* addBuild(CLI::App& app, BuildRequest& to) {
    CLI::App* build = app.add_subcommand("build", "Compile a source file into a plugin");
    build->add_option("source", to.source, "A C++ file with an EAGLE_PLUGIN")->type_name("FILE")->required();
    build->add_option("-o,--output", to.output, "The folder to write")->type_name("NAME.eagle")->required();
    add(build, "-I", "FOLDER", to.includes, "Look for headers here too");
    add(build, "-D", "NAME[=VALUE]", to.defines, "Define a macro");
    add(build, "--cxx", "COMMAND", to.cxx, "The C++ compiler; by default $CXX, or c++");
    CLI::Option* nvcc = add(build, "--nvcc", "COMMAND", to.nvcc, "By default $CUDACXX, or nvcc if it is installed");
    CLI::Option* architectures =
        add(build, "--gpu-arch", "N", to.gpuArchitectures, "GPUs to compile for, such as 80 90")->delimiter(',');
    architectures->allow_extra_args();
    build->add_flag("--no-gpu", to.noGpu, "Compile for CPUs alone")->excludes(nvcc)->excludes(architectures);
    add(build, "--depfile", "FILE", to.depfile, "List the included files there, for Make or Ninja");
    build->footer("Example:\n  eagle build fall.cpp --output fall.eagle");
    return build;
}

CLI::App* addRun(CLI::App& app, RunRequest& to) {
    CLI::App* run = app.add_subcommand("run", "Run a plugin on each row of a table");
    run->add_option("plugin", to.plugin, "A folder from eagle build")->type_name("NAME.eagle")->required();
    CLI::Option* input = add(run, "-i,--input", "FILE", to.input, "A table with a row for each sample");
    add(run, "--columns", "A,B,C", to.columns, "The names of an input that has no header")->needs(input);
    add(run, "--decimal", ".|,", to.decimal, "The tables' decimal mark; the other groups thousands");
    run->add_flag("--restart", to.restart, "Run the finished rows of an earlier output too")->needs(input);
    add(run, "--samples", "N", to.samples, "Instead, have the plugin make N samples")->excludes(input);
    add(run, "-o,--output", "FILE", to.output, "The table to write; it may be the input");
    add(run, "--format", "csv|npy", to.format, "The output's format, if its name does not tell");
    add(run, "--set", "NAME=VALUE", to.sets, "A parameter or ODE option; a Vec as NAME=1,2,3");
    add(run, "--table", "NAME=FILE", to.tables, "Where to read a lookup table");
    add(run, "--tally", "NAME=FILE", to.tallies, "Where to write a tally");
    add(run, "--records", "NAME=FILE", to.records, "Where to write records, or an ODE's log");
    add(run, "--stack", "NAME=DEPTH", to.stacks, "A stack's depth, if not the plugin's own");
    add(run, "--statistics", "FILE", to.statistics, "With --samples, also write the statistics as CSV");
    add(run, "--max-steps", "N", to.maxSteps, "The limit for each sample; by default 1000000");
    add(run, "--seed", "S", to.seed, "The seed of the random numbers; by default 0");
    add(run, "--device", "cpu|cuda[:N]", to.device, "By default $EAGLE_DEVICE, or a GPU if usable");
    add(run, "--threads", "N", to.threads, "CPU threads; by default all");
    add(run, "--cpu-variant", "V", to.cpuVariant, "baseline, avx2 or avx512; by default the widest");
    add(run, "--chunk", "N", to.chunk, "The most rows to run at once");
    add(run, "--checkpoint", "FOLDER", to.checkpoint, "Keep finished chunks there, and go on from them");
    run->add_flag("--no-mpi", to.noMpi, "Run alone, even if mpirun or srun started it");
    run->footer(std::string(runNotes) + exitStatuses);
    return run;
}

}  // namespace

Request parseCommandLine(int argc, char** argv) {
    CLI::App app("Builds a per-sample computation into a plugin, and runs one over a table.", "eagle");
    app.set_version_flag("--version", "eagle " EAGLE_VERSION);
    app.require_subcommand(0, 1);
    app.failure_message(complaint);

    BuildRequest build;
    InspectRequest inspect;
    RunRequest run;
    const CLI::App* isInfo = app.add_subcommand("info", "Show the version, the devices, SIMD width and threads");
    const CLI::App* isBuild = addBuild(app, build);
    CLI::App* isInspect = app.add_subcommand("inspect", "Check a plugin and list its columns, running none of it");
    isInspect->add_option("plugin", inspect.plugin, "A folder from eagle build")->type_name("NAME.eagle")->required();
    const CLI::App* isRun = addRun(app, run);
    app.footer(std::string("`eagle run --help` and the like describe each command.\n\n") + exitStatuses);

    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        std::exit(app.exit(error) == 0 ? 0 : 2);
    }
    if (isInfo->parsed()) return InfoRequest{};
    if (isBuild->parsed()) return build;
    if (isInspect->parsed()) return inspect;
    if (isRun->parsed()) return run;
    std::cerr << app.help();
    std::exit(2);
}

}  // namespace eagle::command
