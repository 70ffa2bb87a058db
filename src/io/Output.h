// A file that takes its place in one step, once it is complete.
#pragma once

#include <eagle/core/Error.h>

#include <filesystem>
#include <string>
#include <string_view>

#include "File.h"

namespace eagle::io::detail {

class Output {
public:
    explicit Output(const std::filesystem::path& path);
    Output(const Output&) = delete;
    Output& operator=(const Output&) = delete;
    ~Output();

    void write(std::string_view bytes);
    void commit();

    /// Throws after a commit or a failed write.
    void checkOpen() const {
        if (!file_) fail("the table is closed");
    }

    template <class... Parts> [[noreturn]] void fail(const Parts&... cause) const {
        eagle::detail::fail(operation_, cause...);
    }

private:
    void openDraft();
    void check(bool succeeded);

    std::string operation_;
    std::filesystem::path target_;  // empty if the bytes go straight to their destination
    std::filesystem::path draft_;   // beside the target, since a rename cannot leave its file system
    bool draftIsNamed_ = false;
    File file_;
};

}  // namespace eagle::io::detail
