// A file that takes its place in one step, once it is complete.
#pragma once

#include <eagle/core/Error.h>

#include <filesystem>
#include <vector>

namespace eagle::io::detail {

struct CloseUnlessStandard {
    void operator()(std::FILE* file) const {
        if (file != stdout) std::fclose(file);
    }
};

using File = std::unique_ptr<std::FILE, CloseUnlessStandard>;

/// A file with no name, in the folder of this path. After a failure it is null, and errno says why.
File scratchBeside(std::string path = std::filesystem::temp_directory_path() / "eagle");

class Output : eagle::detail::Pinned {
public:
    explicit Output(const std::filesystem::path& path);
    ~Output();

    void write(std::string_view bytes);

    /// Whether the bytes go to a draft, whose start can be written again.
    bool isDraft() const { return !target_.empty(); }
    void rewriteStart(std::string_view bytes);

    /// A file with no name, on the draft's file system if there is a draft.
    File openScratch();

    bool isFinished() const { return finished_; }

    /// Gets every byte onto the disk, so that only the step into place is left for commit().
    void finish();
    static void commit(const std::vector<Output*>& outputs);

    /// Throws after finish() or a failure.
    void checkOpen() const {
        if (!file_ || finished_) fail("the table is closed");
    }

    /// Throws for errno unless a call succeeded, and closes the file.
    void check(bool succeeded);

    template <class... Parts> [[noreturn]] void fail(const Parts&... cause) const {
        eagle::detail::fail(operation_, cause...);
    }

private:
    void openDraft();
    void nameDraft();

    std::string operation_;
    std::filesystem::path target_;  // empty if the bytes go straight to their destination
    std::filesystem::path draft_;   // beside the target, since a rename cannot leave its file system
    bool draftIsNamed_ = false;
    bool finished_ = false;
    File file_;
};

}  // namespace eagle::io::detail
