// Says which plugin wrote an output, since two may have the same columns. A table has no place for that, so it goes
// into the file's extended attributes. Those do not survive a pipe, most copies or some file systems.
#pragma once

#include <string>

namespace eagle::command {

struct Mark {
    std::string plugin;       ///< its folder
    std::string fingerprint;  ///< of its manifest

    void putOn(const std::string& output) const;

    /// A plugin that was only renamed, or only built again, counts as the same. So does any, if the input has no mark.
    bool differsFromThatOn(const std::string& input) const;
};

}  // namespace eagle::command
