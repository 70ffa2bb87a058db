// An open file that closes itself.
#pragma once

#include <cstdio>
#include <memory>

namespace eagle::io::detail {

struct CloseUnlessStandard {
    void operator()(std::FILE* file) const {
        if (file != stdin && file != stdout) std::fclose(file);
    }
};

using File = std::unique_ptr<std::FILE, CloseUnlessStandard>;

}  // namespace eagle::io::detail
