#include "Paths.h"

#include <eagle/io/detail/Files.h>
#include <strings.h>
#include <unistd.h>

namespace eagle::command {
namespace {

bool isSameFile(const std::filesystem::path& a, const std::filesystem::path& b) {
    std::error_code unknown;
    const auto resolved = [&](const std::filesystem::path& path) {
        return weakly_canonical(absolute(path, unknown), unknown);
    };
    return a == b || equivalent(a, b, unknown) || (!resolved(a).empty() && resolved(a) == resolved(b));
}

struct FileUse {
    std::string option;
    std::string path;
    bool isWritten;
};

std::vector<FileUse> usesOf(const Setup& setup) {
    const RunRequest& request = setup.request;
    std::vector<FileUse> uses;
    if (request.input) uses.push_back({"--input", *request.input, false});
    for (const auto& [column, path] : setup.tables) uses.push_back({"--table " + column, path, false});
    if (request.output) uses.push_back({"--output", *request.output, true});
    for (const auto& [column, path] : setup.tallies) uses.push_back({"--tally " + column, path, true});
    for (const auto& [column, path] : setup.records) uses.push_back({"--records " + column, path, true});
    if (request.statistics) uses.push_back({"--statistics", *request.statistics, true});
    return uses;
}

/// Only the output may take the input's place.
void refuseClash(const FileUse& earlier, const FileUse& use) {
    if (use.path == "-" && earlier.path == "-" && use.isWritten == earlier.isWritten) {
        misuse(use.option, earlier.option, " already uses standard ", use.isWritten ? "output" : "input");
    }
    const bool isInPlace = use.option == "--output" && earlier.option == "--input";
    if (!use.isWritten || isInPlace || use.path == "-" || use.path == "/dev/null") return;
    if (isSameFile(use.path, earlier.path)) misuse(use.option, use.path, " is also the file of ", earlier.option);
}

/// Refuses to write CSV under the name of another format.
void refuseOtherFormat(const FileUse& use) {
    if (use.option == "--statistics" && io::detail::hasNpyName(use.path))
        misuse(use.option, "they are CSV; end the name in .csv");
    for (const char* ending : {".xlsx", ".xls", ".ods", ".npz", ".tsv", ".tab", ".gz", ".bz2", ".xz", ".zst", ".zip",
                               ".parquet", ".feather", ".json", ".h5", ".hdf5", ".mat", ".pkl"}) {
        if (strcasecmp(std::filesystem::path(use.path).extension().c_str(), ending) != 0) continue;
        misuse(use.option, "eagle writes comma-separated CSV or .npy, not ", ending, "; end the name in .csv or .npy",
               use.option == "--output" ? ", or add --format" : "");
    }
}

}  // namespace

void checkPaths(const Setup& setup) {
    const RunRequest& request = setup.request;
    const std::vector<FileUse> uses = usesOf(setup);
    for (const FileUse& use : uses) {
        if (use.path.empty()) misuse(use.option, "the path is empty");
        const std::filesystem::path folder = std::filesystem::absolute(use.path).parent_path();
        if (use.isWritten && std::filesystem::exists(use.path) && isSameFile(folder, request.plugin)) {
            misuse(use.option, use.path, " is a file of the plugin");
        }
        if (request.checkpoint && use.isWritten && isSameFile(use.path, *request.checkpoint)) {
            misuse(use.option, use.path, " is also the folder of --checkpoint");
        }
        if (request.checkpoint && isSameFile(use.path, *request.checkpoint + "/checkpoint.txt")) {
            misuse(use.option, use.path, " is a file of the checkpoint");
        }
        if (request.checkpoint && use.isWritten && request.input && use.path != "-" &&
            isSameFile(use.path, *request.input)) {
            misuse("--checkpoint", "the output would replace the input, so the same command could not run again; ",
                   "give the output another name");
        }
        for (const FileUse* earlier = uses.data(); earlier != &use; ++earlier) refuseClash(*earlier, use);
        if (use.isWritten && !(use.option == "--output" && request.format)) refuseOtherFormat(use);
    }
}

bool printsTable(const Setup& setup) {
    return std::ranges::any_of(usesOf(setup), [](const FileUse& use) {
        return use.isWritten && (use.path == "-" || isSameFile(use.path, "/dev/stdout"));
    });
}

io::ReadOptions inputOptionsOf(const RunRequest& request) {
    if (request.decimal && request.decimal != "." && request.decimal != ",")
        misuse("--decimal", excerpt(*request.decimal), " is neither . nor ,");
    return {request.decimal ? std::optional(request.decimal->front()) : std::nullopt,
            request.columns ? split(*request.columns, ',') : std::vector<std::string>()};
}

io::Format formatFor(const RunRequest& request, const std::string& path, const io::TableReader* input) {
    if (request.format && request.format != "csv" && request.format != "npy") {
        misuse("--format", excerpt(*request.format), " is neither csv nor npy");
    }
    bool isNpy = io::detail::hasNpyName(path);
    if (input != nullptr && request.input && isSameFile(*request.input, path))
        isNpy = input->format() == io::Format::Npy;
    if (request.format) isNpy = request.format == "npy";
    if (isNpy && path == "-" && isatty(STDOUT_FILENO) != 0 && !isLaunched()) {  // mpirun always gives a terminal
        misuse("--output", "a terminal cannot show .npy; redirect it, or add --format csv");
    }
    return isNpy ? io::Format::Npy : io::Format::Csv;
}

}  // namespace eagle::command
