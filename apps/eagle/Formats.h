// Says how the tables are read, chooses the output's format, and refuses names that promise another.
#pragma once

#include <eagle/io.h>
#include <eagle/io/detail/Files.h>
#include <strings.h>
#include <unistd.h>

#include "Launch.h"
#include "Paths.h"

namespace eagle::command {

inline std::optional<char> decimalMarkOf(const RunRequest& request) {
    if (!request.decimal) return std::nullopt;
    if (request.decimal != "." && request.decimal != ",")
        misuse("--decimal", excerpt(*request.decimal), " is neither . nor ,");
    return request.decimal->front();
}

inline io::ReadOptions inputOptionsOf(const RunRequest& request) {
    return {decimalMarkOf(request), request.columns ? split(*request.columns, ',') : std::vector<std::string>()};
}

/// Refuses to write CSV under the name of another format.
inline void refuseOtherFormat(const std::string& option, const std::filesystem::path& path, std::string_view advice) {
    for (const char* ending : {".xlsx", ".xls", ".ods", ".npz", ".tsv", ".tab", ".gz", ".bz2", ".xz", ".zst", ".zip",
                               ".parquet", ".feather", ".json", ".h5", ".hdf5", ".mat", ".pkl"}) {
        if (strcasecmp(path.extension().c_str(), ending) != 0) continue;
        misuse(option, "eagle writes comma-separated CSV or .npy, not ", ending, "; end the name in .csv or .npy",
               advice);
    }
}

inline void refuseOtherFormats(const RunRequest& request, const NamedFiles& tallies) {
    if (request.output && !request.format) refuseOtherFormat("--output", *request.output, ", or add --format");
    for (const auto& [column, path] : tallies) refuseOtherFormat("--tally " + column, path, "");
    if (request.statistics) {
        if (io::detail::hasNpyName(*request.statistics)) misuse("--statistics", "they are CSV; end the name in .csv");
        refuseOtherFormat("--statistics", *request.statistics, "");
    }
}

inline io::Format formatFor(const RunRequest& request, const std::string& path, const io::TableReader* input) {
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
