// The files of a run: which column has which, and that none would overwrite another.
#pragma once

#include <algorithm>
#include <filesystem>

#include "Settings.h"

namespace eagle::command {

using NamedFiles = std::map<std::string, std::string>;

/// The file that --table or --tally gives for each column of that role.
inline NamedFiles filesFor(const Description& description, Role role, const std::vector<std::string>& arguments) {
    const std::string option = text("--", name(role));
    std::vector<std::string> known;
    for (const Column& column : description.columns) {
        if (column.role == role && !plugin::detail::isCheck(column)) known.push_back(column.name);
    }
    NamedFiles files;
    for (const std::string& argument : arguments) {
        const auto [column, file] = nameAndValue(option, argument);
        if (std::ranges::count(known, column) == 0) {
            misuse(option, "the plugin has no ", name(role), ' ', excerpt(column), "; it has ", joined(known));
        }
        if (!files.emplace(column, file).second) misuse(option, column, " is given twice");
    }
    for (const std::string& column : known) {
        if (files.contains(column)) continue;
        if (role == Role::Table) misuse(option, "the plugin needs a table; add --table ", column, "=FILE");
        note("the tally ", column, " is not kept; add --tally ", column, "=FILE");
    }
    return files;
}

inline bool isSameFile(const std::filesystem::path& a, const std::filesystem::path& b) {
    std::error_code unknown;
    const auto resolved = [&](const std::filesystem::path& path) {
        return weakly_canonical(absolute(path, unknown), unknown);
    };
    return a == b || equivalent(a, b, unknown) || (!resolved(a).empty() && resolved(a) == resolved(b));
}

/// Whether a table goes to standard output.
inline bool printsTable(const RunRequest& request) {
    const auto isPrinted = [](const Given& path) { return path && (path == "-" || isSameFile(*path, "/dev/stdout")); };
    return isPrinted(request.output) || isPrinted(request.statistics) ||
           std::ranges::any_of(request.tallies, [&](const std::string& tally) {
               return isPrinted(nameAndValue("--tally", tally).second);
           });
}

struct FileUse {
    std::string option;
    std::string path;
    bool isWritten;
};

/// Only the output may take the input's place.
inline void refuseClash(const FileUse& earlier, const FileUse& use) {
    if (use.path == "-" && earlier.path == "-" && use.isWritten == earlier.isWritten) {
        misuse(use.option, earlier.option, " already uses standard ", use.isWritten ? "output" : "input");
    }
    const bool isInPlace = use.option == "--output" && earlier.option == "--input";
    if (!use.isWritten || isInPlace || use.path == "-" || use.path == "/dev/null") return;
    if (isSameFile(use.path, earlier.path)) misuse(use.option, use.path, " is also the file of ", earlier.option);
}

inline void refuseClashes(const RunRequest& request, const NamedFiles& tables, const NamedFiles& tallies) {
    std::vector<FileUse> uses;
    if (request.input) uses.push_back({"--input", *request.input, false});
    for (const auto& [column, path] : tables) uses.push_back({"--table " + column, path, false});
    if (request.output) uses.push_back({"--output", *request.output, true});
    for (const auto& [column, path] : tallies) uses.push_back({"--tally " + column, path, true});
    if (request.statistics) uses.push_back({"--statistics", *request.statistics, true});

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
    }
}

}  // namespace eagle::command
