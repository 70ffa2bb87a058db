// Makes one of a plugin's programs an operation, and hands it to its target.
#pragma once

#include "Arguments.h"

namespace eagle::plugin::detail {

struct Invocation {
    std::shared_ptr<const Code> code;
    bool isStart;
    std::vector<std::uint64_t> slots;
};

void submitOnce(Binder& binder, Invocation invocation, const std::optional<Progress>& progress = std::nullopt);
Outcome submitUntilDone(Binder& binder, Invocation invocation, const RunOptions& options);

}  // namespace eagle::plugin::detail
