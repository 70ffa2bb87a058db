// The name and source line that a thread has given to its next launch.
#pragma once

#include <eagle/cuda/detail/Check.h>
#include <muda/Config.h>
#include <nvtx3/nvToolsExt.h>

#include <string>
#include <string_view>
#include <utility>

namespace muda::detail {

struct Label {
    std::string name;
    std::string place;

    /// What errors call the launch, as in: ParallelFor::apply "push" at main.cu:12.
    std::string on(std::string_view operation) const {
        std::string described(operation);
        if (!name.empty()) described += " \"" + name + '"';
        if (!place.empty()) described += " at " + place;
        return described;
    }
};

inline thread_local Label next_label;

// A kernel's fault only shows at a later wait, which then quotes this.
inline thread_local Label last_label;

inline const Label& use_label() { return last_label = std::exchange(next_label, {}); }

/// The name of a wait, for its errors.
inline std::string after_last_launch(std::string_view operation) {
    if (last_label.name.empty() && last_label.place.empty()) return std::string(operation);
    return last_label.on(std::string(operation) + " after the launch");
}

/// Uses up the label, and shows a named launch as an NVTX range for as long as it lives.
class LabelledLaunch : eagle::detail::Pinned {
public:
    explicit LabelledLaunch(std::string_view call)
        : operation_(use_label().on(call)), named_(!last_label.name.empty()) {
        if (named_) nvtxRangePushA(last_label.name.c_str());
    }

    ~LabelledLaunch() {
        if (named_) nvtxRangePop();
    }

    const std::string& operation() const { return operation_; }

private:
    std::string operation_;
    bool named_;
};

}  // namespace muda::detail
